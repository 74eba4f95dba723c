// The reader and the writer of each kind of data file. Their errors leave the file's name to the caller.
#pragma once
#include <variant>

#include "cli/data/files.h"
#include "cli/data/pack.h"

namespace sparsec::data {

/// What a sparse file holds, in the wanted type; or what a dense file holds, in a type and order of its own.
using Contents = std::variant<Entries, Tensor>;

/// What the caller will make of the file.
struct Wanted {
  ir::Scalar scalar;
  int rank;
};

/// An error at a line of a text file.
struct LineError : Error {
  LineError(int64_t line, const std::string& message) : Error(message), line(line) {}
  int64_t line;
};

Contents read_matrix_market(std::string_view text, Wanted wanted);
Contents read_frostt(std::string_view text, Wanted wanted);
Tensor read_npy(std::string_view bytes);
Entries read_npz(const std::string& path, ir::Scalar scalar);

void write_matrix_market(const Tensor& tensor, StagedFile& file);
void write_frostt(const Tensor& tensor, StagedFile& file);
void write_npy(const Tensor& tensor, StagedFile& file);
void write_npz(const Tensor& tensor, StagedFile& file);

/// What precedes the data in a .npy file; `descr` is a NumPy type such as `<f4`.
std::string npy_header(std::string_view descr, std::span<const int64_t> sizes);
std::string npy_descr(ir::Scalar scalar);
/// The data of a .npy file, whatever its type.
std::string_view npy_data(std::string_view bytes);

inline std::string_view as_text(const Bytes& bytes) { return {view<char>(bytes).data(), bytes.size()}; }

} // namespace sparsec::data
