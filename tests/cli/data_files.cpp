// Reading and writing each kind of data file.
#include <minizip/zip.h>

#include <cmath>
#include <map>
#include <random>
#include <utility>

#include "cli/data/formats.h"
#include "cli/data/io.h"
#include "cli/data/preview.h"
#include "ir/text.h"
#include "tests/cli/scratch.h"

using namespace sparsec;
using namespace std::string_literals;
using ir::Scalar;
using test::Scratch;

namespace {

ir::Format coo(int rank = 2) { return *ir::named_format("coo", rank); }

/// `2 x 3: 0 1 = 2.5; 1 0 = -1`
std::string spell(const data::Tensor& tensor) {
  std::string text = data::spell_sizes(tensor.sizes), separator = ": ";
  data::for_each_entry(tensor, [&](std::span<const int64_t> point, int64_t position) {
    text += concat(std::exchange(separator, "; "), join(point, " "), " = ");
    data::append_number(text, tensor.scalar, tensor.value(position));
  });
  return text;
}

/// The tensor in the file, or the error from the file's name on.
std::string load(const std::string& name, std::string_view text, Scalar scalar = Scalar::F64,
                 const ir::Format& format = coo()) {
  Scratch scratch;
  try {
    return spell(data::load(scratch.write(name, text), scalar, format));
  } catch (const data::Error& error) {
    std::string message = error.what();
    return message.substr(message.find(name));
  }
}

std::string mtx(const std::string& rest, Scalar scalar = Scalar::F64, const ir::Format& format = coo()) {
  return load("m.mtx", "%%MatrixMarket matrix " + rest, scalar, format);
}

template <class T> std::string npy(const char* descr, const char* shape, std::vector<T> values, bool fortran = false) {
  std::string header =
      concat("{'descr': '", descr, "', 'fortran_order': ", fortran ? "True" : "False", ", 'shape': ", shape, ", }\n");
  return concat("\x93NUMPY\1\0"s, static_cast<char>(header.size()), '\0', header,
                std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)));
}

std::string integers(const std::vector<int32_t>& values) {
  return npy("<i4", concat('(', values.size(), ",)").c_str(), values);
}

std::string npz(std::string_view format, std::map<std::string, std::string> arrays) {
  Scratch scratch;
  arrays["format"] = npy<char>("|S3", "()", {format.begin(), format.end()});
  zipFile zip = zipOpen(scratch.path("z").c_str(), APPEND_STATUS_CREATE);
  for (const auto& [name, bytes] : arrays) {
    zipOpenNewFileInZip(zip, (name + ".npy").c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED, 1);
    zipWriteInFileInZip(zip, bytes.data(), bytes.size());
  }
  zipClose(zip, nullptr);
  return load("m.npz", scratch.read("z"));
}

} // namespace

TEST_CASE("Matrix Market entries are sorted and summed, and explicit zeros stay") {
  CHECK(mtx("coordinate real general\n2 3 4\n2 1 -1\n1 2 2\n1 3 0\n1 2 .5\n") == "2 x 3: 0 1 = 2.5; 0 2 = 0; 1 0 = -1");
  CHECK(mtx("coordinate real general\n3 4 0\n") == "3 x 4");
}

TEST_CASE("Matrix Market files may be untidy") {
  CHECK(load("M.MTX", "\xEF\xBB\xBF %MatrixMarket MATRIX Coordinate REAL General\r\n\t% a comment\r\n\r\n 2\t2  4 \r\n"
                      "1 1 +2.\r\n%% another\r\n1 2 1.5D+1\r\n\r\n2 1 -inf\r\n2 2 NaN") ==
        "2 x 2: 0 0 = 2; 0 1 = 15; 1 0 = -inf; 1 1 = nan");
}

TEST_CASE("each symmetry fills in the other triangle") {
  CHECK(mtx("coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n") == "2 x 2: 0 0 = 1; 0 1 = 1; 1 0 = 1");
  CHECK(mtx("coordinate integer skew-symmetric\n2 2 1\n2 1 3\n", Scalar::I8) == "2 x 2: 0 1 = -3; 1 0 = 3");
  CHECK(mtx("coordinate complex hermitian\n2 2 1\n2 1 1 2\n", Scalar::C64) == "2 x 2: 0 1 = 1 -2; 1 0 = 1 2");
  CHECK(mtx("array real symmetric\n2 2\n1\n2\n3\n") == "2 x 2: 0 0 = 1; 0 1 = 2; 1 0 = 2; 1 1 = 3");
  CHECK(mtx("array real skew-symmetric\n3 3\n1\n0\n3\n") == "3 x 3: 0 1 = -1; 1 0 = 1; 1 2 = -3; 2 1 = 3");
}

TEST_CASE("an array comes by columns, and one row or column is a vector") {
  CHECK(mtx("array real general\n2 2\n1\n0\n3\n4\n", Scalar::F32, ir::dense_format(2)) ==
        "2 x 2: 0 0 = 1; 0 1 = 3; 1 0 = 0; 1 1 = 4");
  CHECK(mtx("array real general\n2 1\n7\n8\n", Scalar::F32, ir::dense_format(1)) == "2: 0 = 7; 1 = 8");
  CHECK(mtx("coordinate real general\n1 3 1\n1 2 5\n", Scalar::F32, ir::dense_format(1)) == "3: 0 = 0; 1 = 5; 2 = 0");
  CHECK(mtx("coordinate real general\n2 3 0\n", Scalar::F32, ir::dense_format(1)) ==
        "m.mtx: it holds a tensor of rank 2 (2 x 3), and rank 1 is needed");
}

TEST_CASE("a broken Matrix Market file is refused with its line") {
  CHECK_CONTAINS(load("m.mtx", ""), "m.mtx:1: a Matrix Market file starts with");
  CHECK_CONTAINS(mtx("coordinate real lopsided\n"), "m.mtx:1: the banner's symmetry");
  CHECK_CONTAINS(mtx("coordinate real general\n% nothing\n"), "ends before");
  CHECK_CONTAINS(mtx("coordinate real symmetric\n2 3 0\n"), "m.mtx:2: a matrix with a symmetry is square");
  CHECK_CONTAINS(mtx("coordinate real general\n2 2 1\n\n3 1 1\n"), "m.mtx:4: index 3 is beyond the size 2");
  CHECK_CONTAINS(mtx("coordinate real general\n2 2 1\n1 0 1\n"), "m.mtx:3: an index is 0");
  CHECK_CONTAINS(mtx("coordinate real general\n2 2 1\n1 1 1,5\n"), "m.mtx:3: '1,5' is not a number");
  CHECK_CONTAINS(mtx("coordinate real general\n2 2 1\n1 1 1 1\n"), "this line has 4");
  CHECK_CONTAINS(mtx("coordinate integer general\n2 2 1\n1 1 inf\n"), "'inf' is not an integer");
  CHECK_CONTAINS(mtx("coordinate real general\n2 2 1\n1 1 1\n2 2 1\n"), "promises 1 entries, and the file holds 2");
}

TEST_CASE("what a header only claims is not allocated") {
  CHECK_CONTAINS(mtx("coordinate real general\n2 2 4000000000000000000\n1 1 1\n"), "the file holds 1");
  CHECK_CONTAINS(mtx("array real symmetric\n2000000000 2000000000\n1\n"), "the file holds 1");
  CHECK_CONTAINS(load("v.npy", npy<float>("<f4", "(1000000000, 1000000000)", {1})), "the file holds 4");
  CHECK_CONTAINS(mtx("coordinate real general\n1000000000 1000000000 0\n", Scalar::F32, ir::dense_format(2)),
                 "more than memory holds");
}

TEST_CASE("a number that the type cannot hold is refused with its place") {
  auto one = [](const char* value, Scalar scalar) {
    return mtx(concat("coordinate real general\n1 1 1\n1 1 ", value), scalar);
  };
  CHECK(one("2.5", Scalar::I8) == "m.mtx:3: 2.5 does not fit in i8");
  CHECK(one("300", Scalar::I8) == "m.mtx:3: 300 does not fit in i8");
  CHECK(one("-1", Scalar::U64) == "m.mtx:3: -1 does not fit in u64");
  CHECK(one("nan", Scalar::I32) == "m.mtx:3: nan does not fit in i32");
  CHECK(one("1e99", Scalar::F32) == "m.mtx:3: 1e+99 does not fit in f32");
  CHECK(one("65520", Scalar::F16) == "m.mtx:3: 65520 does not fit in f16");
  CHECK(one("65519", Scalar::F16) == "1 x 1: 0 0 = 65504");
  CHECK(one("1e-400", Scalar::F64) == "1 x 1: 0 0 = 0");
  CHECK(one("1.2e2", Scalar::I8) == "1 x 1: 0 0 = 120");
  CHECK(one("18446744073709551615", Scalar::U64) == "1 x 1: 0 0 = 18446744073709551615");
  CHECK(one("-9223372036854775807", Scalar::I64) == "1 x 1: 0 0 = -9223372036854775807");
  CHECK(mtx("coordinate complex general\n1 1 1\n1 1 1 2") == "m.mtx:3: 1+2i does not fit in f64");
  CHECK_CONTAINS(mtx("coordinate real general\n1 2 2\n1 2 100\n1 2 100", Scalar::I8), "row 1, column 2");
  CHECK(load("v.npy", npy<double>("<f8", "(1, 2)", {1, 0.5}), Scalar::I32) ==
        "v.npy: element [0, 1]: 0.5 does not fit in i32");
}

TEST_CASE("16-bit floats keep every value, and ties round to even") {
  for (Scalar scalar : {Scalar::F16, Scalar::BF16}) {
    int wrong = 0;
    auto load_bits = [&](uint16_t bits) { return data::load_number(scalar, reinterpret_cast<std::byte*>(&bits)).re; };
    auto store = [&](long double value) {
      uint16_t bits = 0;
      return data::store_number(scalar, {value}, reinterpret_cast<std::byte*>(&bits)) ? bits : -1;
    };
    for (int bits = 0; std::isfinite(load_bits(bits + 1)); ++bits) {
      wrong += store(load_bits(bits)) != bits || store(-load_bits(bits)) != (bits | 0x8000);
      wrong += store((load_bits(bits) + load_bits(bits + 1)) / 2) != bits + bits % 2;
    }
    CHECK(wrong == 0);
    CHECK(store(1.5) == (scalar == Scalar::F16 ? 0x3E00 : 0x3FC0));
    CHECK(load_bits(1) == std::ldexp(1.0, scalar == Scalar::F16 ? -24 : -133));
  }
}

TEST_CASE("FROSTT files are plain, extended or in ParTI's form") {
  CHECK(load("t.tns", "# plain\n2 1 3 5\n1 2 1 -1\n", Scalar::F32, coo(3)) == "2 x 2 x 3: 0 1 0 = -1; 1 0 2 = 5");
  CHECK(load("t.tns", "2 1\n4 5\n1 2 3\n") == "4 x 5: 0 1 = 3");
  CHECK(load("t.tns", "2 0\n4 5\n") == "4 x 5");
  CHECK(load("t.tns", "2\n4 5\n1 2 3\n") == "4 x 5: 0 1 = 3");
  CHECK(load("t.tns", "2 1\n4 5\n", Scalar::F32, coo(1)) == "4: 1 = 1; 3 = 5");
  CHECK(load("t.tns", "1 1\n4\n2 5\n", Scalar::F32, coo(1)) == "4: 1 = 5");
  CHECK(load("t.tns", "1 2 3 4\n", Scalar::C64) == "1 x 2: 0 1 = 3 4");
  CHECK(load("t.tns", "1.0e+00 2.0e+00 3.5e+00\n") == "1 x 2: 0 1 = 3.5");
  CHECK_CONTAINS(load("t.tns", "2 1\n4 4\n5 1 1\n"), "t.tns:3: index 5");
  CHECK_CONTAINS(load("t.tns", "1 1 1 1\n"), "rank 3");
  CHECK_CONTAINS(load("t.tns", "# empty\n"), "neither sizes nor entries");
}

TEST_CASE("NumPy arrays come in either order and either byte order") {
  CHECK(load("a.npy", npy<int16_t>("<i2", "(2, 2)", {1, 2, 0, 4})) == "2 x 2: 0 0 = 1; 0 1 = 2; 1 1 = 4");
  CHECK(load("a.npy", npy<int16_t>("<i2", "(2, 2)", {1, 2, 0, 4}, true)) == "2 x 2: 0 0 = 1; 1 0 = 2; 1 1 = 4");
  CHECK(load("a.npy", npy<uint8_t>(">u2", "()", {1, 2}), Scalar::I32, ir::dense_format(0)) == "scalar:  = 258");
  CHECK_CONTAINS(load("a.npy", npy<char>("<U1", "(0,)", {})), "its elements are not");
  CHECK_CONTAINS(load("a.npy", "1,2,3\n4,5,6\n7,8,9\n"), "not a NumPy array");
}

TEST_CASE("each of SciPy's saved formats is read") {
  std::string shape = integers({2, 4}), values = integers({7, 8, 9}), wanted = "2 x 4: 0 1 = 7; 0 2 = 8; 1 3 = 9";
  CHECK(npz("csr",
            {{"shape", shape}, {"data", values}, {"indptr", integers({0, 2, 3})}, {"indices", integers({1, 2, 3})}}) ==
        wanted);
  CHECK(npz("csc", {{"shape", shape},
                    {"data", values},
                    {"indptr", integers({0, 0, 1, 2, 3})},
                    {"indices", integers({0, 0, 1})}}) == wanted);
  CHECK(npz("coo", {{"shape", shape}, {"data", values}, {"row", integers({0, 0, 1})}, {"col", integers({1, 2, 3})}}) ==
        wanted);
  CHECK(npz("coo", {{"shape", shape}, {"data", values}, {"coords", npy<int>("<i4", "(2, 3)", {0, 0, 1, 1, 2, 3})}}) ==
        wanted);
  CHECK(npz("dia", {{"shape", shape},
                    {"data", npy<int>("<i4", "(2, 4)", {5, 7, 0, 5, 5, 5, 8, 9})},
                    {"offsets", integers({1, 2})}}) == wanted);
  CHECK(npz("bsr", {{"shape", shape},
                    {"data", npy<int>("<i4", "(1, 1, 2)", {6, 0})},
                    {"indptr", integers({0, 0, 1})},
                    {"indices", integers({1})}}) == "2 x 4: 1 2 = 6; 1 3 = 0");
  CHECK_CONTAINS(
      npz("csr",
          {{"shape", shape}, {"data", values}, {"indptr", integers({0, 2, 4})}, {"indices", integers({1, 2, 3})}}),
      "'indptr'");
  CHECK_CONTAINS(
      npz("coo", {{"shape", shape}, {"data", values}, {"row", integers({0, 0, 2})}, {"col", integers({1, 2, 3})}}),
      "outside the shape");
  CHECK_CONTAINS(npz("csr", {}), "no array 'shape'");
}

TEST_CASE("what is written reads back the same, in every kind of file and every type") {
  Scratch scratch;
  std::string source = scratch.write("in.tns", "2 3\n2 3\n1 3 100\n2 1 1\n2 2 7\n");
  for (const char* name : {"a.mtx", "a.mtx.gz", "a.tns", "a.tns.gz", "a.npy", "a.npz"})
    for (int n = 0; n <= static_cast<int>(Scalar::Pattern); ++n)
      for (const char* format : {"csc", "colmajor"}) {
        auto scalar = static_cast<Scalar>(n);
        ir::Format levels = *ir::named_format(format, 2);
        if (scalar == Scalar::Pattern && levels.is_dense()) continue;
        INFO(name, ' ', n, ' ', format);
        data::Tensor tensor = data::load(source, scalar, levels);
        data::save(tensor, scratch.path(name)).commit();
        CHECK(spell(data::load(scratch.path(name), scalar, levels)) == spell(tensor));
      }
  CHECK(scratch.read("a.tns") == "# extended FROSTT format\n2 3\n2 3\n2 1 1\n2 2 1\n1 3 1\n");
  CHECK(scratch.read("a.mtx") == "%%MatrixMarket matrix coordinate pattern general\n2 3 3\n2 1\n2 2\n1 3\n");
  CHECK(scratch.read("a.npy").size() == 128 + 6);
  std::string compressed = scratch.read("a.mtx.gz");
  CHECK(compressed.starts_with("\x1F\x8B"));
  CHECK_CONTAINS(load("b.mtx.gz", compressed.substr(0, compressed.size() - 6)), "cut short");
}

TEST_CASE("a file large enough for several threads keeps its entries and its line numbers") {
  constexpr int count = 200'000;
  std::string text = concat("%%MatrixMarket matrix coordinate integer general\n", count, " 1 ", count, '\n');
  for (int row = count; row > 0; --row) text += concat(row, " 1 ", 3 * row, '\n');
  Scratch scratch;
  data::Tensor vector = data::load(scratch.write("v.mtx", text), Scalar::I32, ir::dense_format(1));
  int wrong = 0;
  for (int row = 0; row < count; ++row) wrong += data::view<int32_t>(vector.values)[row] != 3 * (row + 1);
  CHECK(wrong == 0);
  CHECK_CONTAINS(load("v.mtx", text + "x 1 1\n"), concat("v.mtx:", count + 3, ": 'x' is not an index"));
}

TEST_CASE("a damaged file is read or refused, and nothing else") {
  Scratch scratch;
  data::Tensor tensor = data::load(scratch.write("in.tns", "2 3\n2 3\n1 3 10\n2 1 1.5\n2 2 7\n"), Scalar::F32, coo());
  std::mt19937 random(1);
  for (const char* name : {"a.mtx", "a.tns", "a.npy", "a.npz"}) {
    data::save(tensor, scratch.path(name)).commit();
    std::string whole = scratch.read(name);
    for (int trial = 0; trial < 300; ++trial) {
      std::string damaged = whole;
      damaged[random() % damaged.size()] = "09 \n-(),'e\0\xFF"[random() % 12];
      if (trial % 4 == 0) damaged.resize(random() % damaged.size());
      CHECK_NOTHROW(load(name, damaged));
    }
  }
}

TEST_CASE("scalars are given as text") {
  auto shown = [](const char* text, Scalar scalar) { return data::preview(data::parse_scalar(text, scalar)); };
  CHECK(shown("-2.5e-1", Scalar::F32) == "f32 = -0.25\n");
  CHECK(shown("true", Scalar::Bool) == "bool = true\n");
  CHECK(shown("1e-1-2i", Scalar::C128) == "c128 = 0.1-2i\n");
  CHECK(shown("3j", Scalar::C64) == "c64 = 0+3i\n");
  CHECK_THROWS_WITH(shown("300", Scalar::U8), "300 does not fit in u8");
  CHECK_THROWS_AS(shown("two", Scalar::F32), data::Error);
}
