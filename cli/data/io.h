// Tensors from and to data files: .mtx and .tns (also with .gz), .npy and .npz.
#pragma once
#include "cli/data/files.h"
#include "cli/data/tensor.h"

namespace sparsec::data {

/// Whether the name ends like a data file's.
bool is_data_file(std::string_view path);
/// Why a file of this name cannot hold a tensor of this rank; empty if it can.
std::string save_problem(std::string_view path, int rank);

/// Loads any file into any type and format: entries are sorted, duplicates summed, and a dense file's zeros left out of
/// a sparse tensor. Throws an `Error` that names the file.
Tensor load(const std::string& path, ir::Scalar scalar, const ir::Format& format);
/// A tensor of rank 0 from `2.5`, `true` or `1-2i`.
Tensor parse_scalar(std::string_view text, ir::Scalar scalar);
/// The file appears when the result is committed.
[[nodiscard]] StagedFile save(const Tensor& tensor, const std::string& path);

} // namespace sparsec::data
