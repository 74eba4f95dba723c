// What scipy.sparse.save_npz writes: a zip archive of .npy files that hold a csr, csc, bsr, coo or dia matrix.
#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "cli/data/formats.h"
#include "ir/text.h"

namespace sparsec::data {
namespace {

using ir::Scalar;

constexpr size_t transfer_bytes = size_t{1} << 16;

class Archive {
public:
  explicit Archive(const std::string& path) : zip(nullptr, unzClose) {
    errno = 0;
    zip.reset(unzOpen64(path.c_str()));
    if (!zip) throw Error(errno != 0 ? std::strerror(errno) : "it is not a zip archive, or is cut short");
  }

  bool has(std::string_view name) { return unzLocateFile(zip.get(), concat(name, ".npy").c_str(), 1) == UNZ_OK; }

  std::string member(std::string_view name) {
    if (!has(name)) throw Error(concat("it has no array '", name, "', so scipy.sparse.save_npz did not write it"));
    std::string bytes, buffer(transfer_bytes, '\0');
    int count = unzOpenCurrentFile(zip.get());
    while (count >= 0 && (count = unzReadCurrentFile(zip.get(), buffer.data(), buffer.size())) > 0)
      bytes.append(buffer, 0, count);
    if (count < 0 || unzCloseCurrentFile(zip.get()) != UNZ_OK) throw Error(concat("the array '", name, "' is damaged"));
    return bytes;
  }

  /// In row-major order, and in its own type unless one is given.
  Tensor array(std::string_view name, int rank, std::optional<Scalar> scalar = {}) {
    Tensor tensor = read_npy(member(name));
    if (tensor.format.rank != rank) throw Error(concat("the array '", name, "' must have rank ", rank));
    Scalar type = scalar.value_or(tensor.scalar);
    return convert(std::move(tensor), type, ir::dense_format(rank));
  }

  Array<int64_t> integers(std::string_view name, int rank = 1) {
    Tensor tensor = array(name, rank, Scalar::I64);
    std::span<const int64_t> values = view<int64_t>(tensor.values);
    return {values.begin(), values.end()};
  }

private:
  std::unique_ptr<void, int (*)(unzFile)> zip;
};

class MatrixReader {
public:
  MatrixReader(const std::string& path, Scalar scalar) : archive(path), entries(scalar, {}) {}

  Entries read() && {
    std::string format(npy_data(archive.member("format")));
    std::erase(format, '\0'); // bytes, or UTF-32
    Array<int64_t> shape = archive.integers("shape");
    bool is_coo = format == "coo";
    require((is_coo ? !shape.empty() && shape.size() <= ir::max_rank : shape.size() == 2) &&
                std::ranges::min(shape) >= 0,
            "the shape is not a matrix's");
    entries = Entries(entries.scalar, {shape.begin(), shape.end()});
    data = archive.array("data", format == "bsr" ? 3 : format == "dia" ? 2 : 1);
    if (is_coo) read_coordinates();
    else if (format == "dia") read_diagonals();
    else if (format == "bsr") read_compressed(0, data.sizes[1], data.sizes[2]);
    else if (format == "csr" || format == "csc") read_compressed(format == "csc", 1, 1);
    else throw Error("the format is not csr, csc, bsr, coo or dia");
    return std::move(entries);
  }

private:
  static void require(bool holds, const char* otherwise) {
    if (!holds) throw Error(otherwise);
  }

  Number value(int64_t position) const { return load_number(data.scalar, data.value(position)); }

  void add(std::span<const int64_t> point, int64_t position) {
    auto fail = [&](const std::string& why) { throw Error(concat("element [", join(point, ", "), "]: ", why)); };
    for (size_t d = 0; d < point.size(); ++d)
      if (point[d] < 0 || point[d] >= entries.sizes[d]) fail(concat("outside the shape ", spell_sizes(entries.sizes)));
    if (!entries.add(point, value(position))) fail(misfit(entries.scalar, value(position)));
  }

  void read_coordinates() {
    bool is_stacked = archive.has("coords");
    Array<int64_t> stacked = is_stacked ? archive.integers("coords", 2) : archive.integers("row");
    if (!is_stacked) {
      Array<int64_t> columns = archive.integers("col");
      require(columns.size() == stacked.size(), "'row' and 'col' differ in length");
      stacked.insert(stacked.end(), columns.begin(), columns.end());
    }
    std::vector<int64_t> point(entries.sizes.size());
    require(stacked.size() == point.size() * data.count(), "the coordinates and 'data' differ in length");
    for (int64_t n = 0; n < data.count(); ++n) {
      for (size_t d = 0; d < point.size(); ++d) point[d] = stacked[d * data.count() + n];
      add(point, n);
    }
  }

  /// `outer` is the dimension that `indptr` runs along.
  void read_compressed(int outer, int64_t block_rows, int64_t block_columns) {
    Array<int64_t> positions = archive.integers("indptr"), indices = archive.integers("indices");
    require(block_rows > 0 && block_columns > 0, "the blocks are empty");
    require(!positions.empty() && std::ssize(positions) - 1 == entries.sizes[outer] / block_rows,
            "the length of 'indptr' does not match the shape");
    require(positions.front() == 0 && std::ranges::is_sorted(positions) &&
                positions.back() <= std::min<int64_t>(indices.size(), data.sizes[0]),
            "'indptr' does not ascend from 0 to the number of entries");
    int64_t point[2], position = 0;
    for (int64_t segment = 0; segment + 1 < std::ssize(positions); ++segment)
      for (int64_t block = positions[segment]; block < positions[segment + 1]; ++block)
        for (int64_t n = 0; n < block_rows * block_columns; ++n) {
          point[outer] = segment * block_rows + n / block_columns;
          require(indices[block] >= 0 && indices[block] < entries.sizes[1 - outer] / block_columns,
                  "an element of 'indices' is outside the shape");
          point[1 - outer] = indices[block] * block_columns + n % block_columns;
          add(point, position++);
        }
  }

  /// Zeros fill the gaps of a diagonal, so they are left out, as SciPy's conversions do.
  void read_diagonals() {
    Array<int64_t> offsets = archive.integers("offsets");
    require(std::ssize(offsets) == data.sizes[0], "'offsets' and 'data' differ in length");
    int64_t length = data.sizes[1];
    for (int64_t diagonal = 0; diagonal < data.sizes[0]; ++diagonal)
      for (int64_t column = 0; column < std::min(length, entries.sizes[1]); ++column) {
        int64_t offset = offsets[diagonal], position = diagonal * length + column;
        if (offset <= column && offset > column - entries.sizes[0] && !value(position).is_zero())
          add(std::array{column - offset, column}, position);
      }
  }

  Archive archive;
  Entries entries;
  Tensor data;
};

} // namespace

Entries read_npz(const std::string& path, Scalar scalar) { return MatrixReader(path, scalar).read(); }

void write_npz(const Tensor& tensor, StagedFile& file) {
  Scalar scalar = tensor.scalar == Scalar::F16 || tensor.scalar == Scalar::BF16 ? Scalar::F32 // SciPy has neither
                  : tensor.scalar == Scalar::Pattern                            ? Scalar::Bool
                                                                                : tensor.scalar;
  ir::Format csr = *ir::named_format("csr", 2);
  csr.index = tensor.format.index;
  Tensor matrix = convert(tensor, scalar, csr);

  auto close = [](zipFile zip) { return zipClose(zip, nullptr); };
  std::unique_ptr<void, decltype(close)> zip(zipOpen64(file.staging_path().c_str(), APPEND_STATUS_CREATE), close);
  if (!zip) file.fail();
  auto check = [&](int status) {
    if (status != ZIP_OK) file.fail();
  };
  auto put = [&](const char* name, const std::string& header, std::string_view data) {
    zip_fileinfo undated{.tmz_date = {.tm_mday = 1}};
    check(
        zipOpenNewFileInZip64(zip.get(), name, &undated, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED, Z_BEST_SPEED, 1));
    check(zipWriteInFileInZip(zip.get(), header.data(), header.size()));
    for (size_t at = 0; at < data.size(); at += transfer_bytes)
      check(zipWriteInFileInZip(zip.get(), &data[at], std::min(transfer_bytes, data.size() - at)));
    check(zipCloseFileInZip(zip.get()));
  };
  auto put_vector = [&](const char* name, Scalar type, std::string_view data) {
    put(name, npy_header(npy_descr(type), std::array{std::ssize(data) / ir::byte_size(type)}), data);
  };
  put("format.npy", npy_header("|S3", {}), "csr");
  put_vector("shape.npy", Scalar::I64, {reinterpret_cast<const char*>(matrix.sizes.data()), 2 * sizeof(int64_t)});
  put_vector("indptr.npy", csr.index, as_text(matrix.levels[1].positions));
  put_vector("indices.npy", csr.index, as_text(matrix.levels[1].coordinates));
  put_vector("data.npy", scalar, as_text(matrix.values));
  check(close(zip.release()));
}

} // namespace sparsec::data
