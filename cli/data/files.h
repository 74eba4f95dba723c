// Reading whole files, and writing files that appear whole or not at all.
#pragma once
#include <string>
#include <string_view>

#include "cli/data/tensor.h"

namespace sparsec::data {

/// The contents, decompressed if they are gzip.
Array<char> read_file(const std::string& path);
/// Whether the two paths lead to one regular file, or would once it is made.
bool same_file(const std::string& a, const std::string& b);

/// A temporary file beside `path` that takes its place on `commit`, and is removed otherwise.
/// A device or a pipe is written directly.
class StagedFile {
public:
  explicit StagedFile(std::string path);
  StagedFile(StagedFile&& other) noexcept;
  ~StagedFile();

  /// Sets the contents to the parts, in order; compressed if the path ends in `.gz`.
  void write(std::initializer_list<std::string_view> parts);
  /// For libraries that write by name.
  const std::string& staging_path() const { return temporary.empty() ? path : temporary; }
  void commit();
  /// Reports the failure that `errno` describes.
  [[noreturn]] void fail() const;

private:
  std::string path, destination, temporary;
};

} // namespace sparsec::data
