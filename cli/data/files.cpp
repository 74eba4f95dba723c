// File input and output through zlib, which passes uncompressed data through.
#include "cli/data/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

#include "ir/text.h"

namespace sparsec::data {
namespace {

namespace fs = std::filesystem;

using Stream = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

constexpr size_t largest_transfer = size_t{1} << 30; // zlib counts in `int`

/// With links followed, so that writing through one keeps it.
fs::path resolved(const std::string& path) {
  std::error_code error;
  fs::path result = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : result;
}

bool is_special(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

} // namespace

Array<char> read_file(const std::string& path) {
  auto failure = [&](const char* why) { return Error(concat("cannot read '", path, "': ", why)); };
  Stream stream(gzopen(path.c_str(), "rb"), gzclose);
  if (!stream) throw failure(std::strerror(errno));
  struct stat status{};
  Array<char> contents(stat(path.c_str(), &status) == 0 ? status.st_size + 1 : 1);
  size_t size = 0;
  while (true) {
    if (size == contents.size()) contents.resize(4 * size);
    int count = gzread(stream.get(), contents.data() + size, std::min(contents.size() - size, largest_transfer));
    if (count <= 0) break;
    size += count;
  }
  int error = Z_OK;
  gzerror(stream.get(), &error);
  if (error == Z_ERRNO) throw failure(std::strerror(errno));
  if (error != Z_OK) throw failure("the gzip data is damaged or cut short");
  contents.resize(size);
  return contents;
}

bool same_file(const std::string& a, const std::string& b) { return !is_special(a) && resolved(a) == resolved(b); }

StagedFile::StagedFile(std::string where) : path(std::move(where)) {
  if (is_special(path)) return;
  destination = resolved(path);
  struct stat old{};
  bool replaces = stat(destination.c_str(), &old) == 0;
  if (replaces && S_ISDIR(old.st_mode)) {
    errno = EISDIR;
    fail();
  }
  // Not mkstemp, whose files ignore the umask.
  for (int attempt = 0; temporary.empty(); ++attempt) {
    std::string name = fs::path(destination).replace_filename(concat(".sparsec-", getpid(), '-', attempt));
    int descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL, replaces ? (old.st_mode & 0777) | 0200 : 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) fail();
    close(descriptor);
    temporary = name;
  }
}

StagedFile::StagedFile(StagedFile&& other) noexcept
    : path(std::move(other.path)), destination(std::move(other.destination)),
      temporary(std::exchange(other.temporary, {})) {}

StagedFile::~StagedFile() {
  if (!temporary.empty()) unlink(temporary.c_str());
}

void StagedFile::write(std::initializer_list<std::string_view> parts) {
  Stream stream(gzopen(staging_path().c_str(), path.ends_with(".gz") ? "wb" : "wbT"), gzclose);
  if (!stream) fail();
  for (std::string_view part : parts)
    if (gzfwrite(part.data(), 1, part.size(), stream.get()) != part.size()) fail();
  if (gzclose(stream.release()) != Z_OK) fail();
}

void StagedFile::commit() {
  if (!temporary.empty() && std::rename(temporary.c_str(), destination.c_str()) != 0) fail();
  temporary.clear();
}

void StagedFile::fail() const { throw Error(concat("cannot write '", path, "': ", std::strerror(errno))); }

} // namespace sparsec::data
