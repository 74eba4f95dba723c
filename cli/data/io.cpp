// Picks a reader or writer by the file's name, and fits what was read to the wanted type.
#include "cli/data/io.h"

#include <algorithm>

#include "cli/data/formats.h"
#include "ir/text.h"

namespace sparsec::data {
namespace {

enum class Kind { Unknown, MatrixMarket, Frostt, Npy, Npz };

constexpr std::string_view known_endings = "a data file's name ends in .mtx, .mtx.gz, .tns, .tns.gz, .npy or .npz";

Kind kind_of(std::string_view path) {
  std::string name(path);
  for (char& c : name) c = std::tolower(static_cast<unsigned char>(c));
  if (name.ends_with(".mtx") || name.ends_with(".mtx.gz")) return Kind::MatrixMarket;
  if (name.ends_with(".tns") || name.ends_with(".tns.gz")) return Kind::Frostt;
  return name.ends_with(".npy") ? Kind::Npy : name.ends_with(".npz") ? Kind::Npz : Kind::Unknown;
}

Contents read(Kind kind, std::string_view bytes, Wanted wanted) {
  if (kind == Kind::Npy) return read_npy(bytes);
  return kind == Kind::Frostt ? read_frostt(bytes, wanted) : read_matrix_market(bytes, wanted);
}

/// Drops dimensions of size 1 until the rank fits, since a one-column or one-row matrix is also a vector.
/// Calls `drop` with each.
template <class Drop> void fit_rank(std::vector<int64_t>& sizes, size_t rank, const Drop& drop) {
  if (sizes.size() == rank) return;
  if (sizes.size() < rank || sizes.size() > 2 || sizes.size() - std::ranges::count(sizes, 1) > rank)
    throw Error(concat("it holds a tensor of rank ", sizes.size(), " (", spell_sizes(sizes), "), and rank ", rank,
                       " is needed"));
  while (sizes.size() > rank) {
    auto unit = std::ranges::find(sizes, 1);
    drop(unit - sizes.begin());
    sizes.erase(unit);
  }
}

Tensor fit(Contents contents, ir::Scalar scalar, const ir::Format& format) {
  if (auto* entries = std::get_if<Entries>(&contents)) {
    auto& columns = entries->coordinates;
    fit_rank(entries->sizes, format.rank, [&](ptrdiff_t d) { columns.erase(columns.begin() + d); });
    return pack(std::move(*entries), format);
  }
  Tensor& dense = std::get<Tensor>(contents);
  fit_rank(dense.sizes, format.rank, [&](ptrdiff_t) { dense.format = ir::dense_format(format.rank); });
  return convert(dense_tensor(dense.scalar, dense.format, dense.sizes, std::move(dense.values)), scalar, format);
}

std::optional<Number> parse_literal(std::string_view text, bool for_integer) {
  if (text == "true" || text == "false") return Number{text == "true" ? 1.0L : 0.0L};
  if (auto real = parse_real(text, for_integer)) return Number{*real};
  if (!text.ends_with('i') && !text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  if (auto imaginary = parse_real(text, false)) return Number{0, *imaginary};
  for (size_t sign = 1; sign < text.size(); ++sign) {
    if (text[sign] != '+' && text[sign] != '-') continue;
    auto real = parse_real(text.substr(0, sign), false), imaginary = parse_real(text.substr(sign), false);
    if (real && imaginary) return Number{*real, *imaginary};
  }
  return std::nullopt;
}

} // namespace

bool is_data_file(std::string_view path) { return kind_of(path) != Kind::Unknown; }

std::string save_problem(std::string_view path, int rank) {
  Kind kind = kind_of(path);
  if (kind == Kind::Unknown) return std::string(known_endings);
  if ((kind == Kind::MatrixMarket && rank > 2) || (kind == Kind::Npz && rank != 2))
    return concat("this kind of file holds a matrix, not a tensor of rank ", rank, "; use .npy or .tns");
  return {};
}

Tensor load(const std::string& path, ir::Scalar scalar, const ir::Format& format) {
  Kind kind = kind_of(path);
  if (kind == Kind::Unknown) throw Error(concat("cannot read '", path, "': ", known_endings));
  Array<char> bytes = kind == Kind::Npz ? Array<char>() : read_file(path);
  try {
    Contents contents =
        kind == Kind::Npz ? read_npz(path, scalar) : read(kind, {bytes.data(), bytes.size()}, {scalar, format.rank});
    bytes = Array<char>();
    return fit(std::move(contents), scalar, format);
  } catch (const LineError& error) {
    throw Error(concat(path, ':', error.line, ": ", error.what()));
  } catch (const Error& error) {
    throw Error(concat(path, ": ", error.what()));
  }
}

Tensor parse_scalar(std::string_view text, ir::Scalar scalar) {
  std::optional<Number> number = parse_literal(text, ir::is_integer(scalar));
  if (!number) throw Error(concat("'", text, "' is neither a number nor a file: ", known_endings));
  Bytes value(ir::byte_size(scalar));
  if (!store_number(scalar, *number, value.data())) throw Error(misfit(scalar, *number));
  return dense_tensor(scalar, ir::dense_format(0), {}, std::move(value));
}

StagedFile save(const Tensor& tensor, const std::string& path) {
  std::string problem = save_problem(path, tensor.format.rank);
  if (!problem.empty()) throw Error(concat("cannot write '", path, "': ", problem));
  StagedFile file(path);
  switch (kind_of(path)) {
  case Kind::MatrixMarket: write_matrix_market(tensor, file); break;
  case Kind::Frostt: write_frostt(tensor, file); break;
  case Kind::Npy: write_npy(tensor, file); break;
  default: write_npz(tensor, file);
  }
  return file;
}

} // namespace sparsec::data
