// Matrix Market files: coordinate and array, in every field and symmetry.
#include "cli/data/lines.h"
#include "ir/text.h"

namespace sparsec::data {
namespace {

template <class T> using Spellings = std::initializer_list<std::pair<std::string_view, T>>;

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) c = std::tolower(static_cast<unsigned char>(c));
  return lower;
}

template <class T> T banner_word(const Lines& banner, size_t n, std::string_view what, Spellings<T> spellings) {
  std::string word = lower_case(banner.word(n));
  for (auto [spelling, meaning] : spellings)
    if (word == spelling) return meaning;
  banner.fail(concat("the banner's ", what, " must be one of ",
                     join(spellings, ", ", [](const auto& choice) { return choice.first; })));
}

ir::Format column_major(int rank) { return *ir::named_format("colmajor", rank); }

/// The values come by columns, and from the diagonal down (from below it, if skew) where there is a symmetry.
Tensor read_array(const Lines& lines, const EntryLayout& matrix, ir::Scalar wanted) {
  ir::Scalar scalar = wanted == ir::Scalar::Pattern ? ir::Scalar::Bool : wanted;
  int64_t rows = matrix.sizes[0], cells = checked_product(rows, matrix.sizes[1]);
  bool general = matrix.symmetry == Symmetry::General, skew = matrix.symmetry == Symmetry::Skew;
  int64_t count = general ? cells : (cells - rows) / 2 + (skew ? 0 : rows);
  Bytes stored = read_entries(lines, {.field = matrix.field, .declared_count = count}, scalar).values;
  if (general) return dense_tensor(scalar, column_major(2), matrix.sizes, std::move(stored));

  int bytes = ir::byte_size(scalar);
  Bytes values = zeros(cells, bytes);
  auto put = [&](int64_t row, int64_t column, Number value) {
    if (!store_number(scalar, value, &values[(column * rows + row) * bytes]))
      throw Error(concat("row ", row + 1, ", column ", column + 1, ": ", misfit(scalar, value)));
  };
  for (int64_t column = 0, n = 0; column < rows; ++column)
    for (int64_t row = column + skew; row < rows; ++row) {
      Number value = load_number(scalar, &stored[n++ * bytes]);
      put(row, column, value);
      if (row != column) put(column, row, mirrored(value, matrix.symmetry));
    }
  return dense_tensor(scalar, column_major(2), matrix.sizes, std::move(values));
}

} // namespace

Contents read_matrix_market(std::string_view text, Wanted wanted) {
  Lines lines(text, '\0');
  lines.next();
  std::string mark = lower_case(lines.word(0));
  if ((mark != "%%matrixmarket" && mark != "%matrixmarket") || lower_case(lines.word(1)) != "matrix")
    lines.fail("a Matrix Market file starts with '%%MatrixMarket matrix', and this one does not");
  bool is_array = banner_word<bool>(lines, 2, "format", {{"coordinate", false}, {"array", true}});
  EntryLayout layout;
  layout.field = banner_word<Field>(lines, 3, "field",
                                    {{"real", Field::Real},
                                     {"double", Field::Real},
                                     {"integer", Field::Integer},
                                     {"unsigned-integer", Field::Integer},
                                     {"complex", Field::Complex},
                                     {"pattern", Field::Pattern}});
  layout.symmetry = banner_word<Symmetry>(lines, 4, "symmetry",
                                          {{"general", Symmetry::General},
                                           {"symmetric", Symmetry::Symmetric},
                                           {"skew-symmetric", Symmetry::Skew},
                                           {"hermitian", Symmetry::Hermitian}});
  if (is_array && layout.field == Field::Pattern) lines.fail("an array cannot be a pattern");

  lines.set_comment('%');
  if (!lines.next()) lines.fail("the file ends before the line that gives the sizes");
  if (lines.word_count() != (is_array ? 2 : 3))
    lines.fail(is_array ? "the size line must be 'ROWS COLUMNS'" : "the size line must be 'ROWS COLUMNS ENTRIES'");
  layout.sizes = {lines.natural(0, "a size"), lines.natural(1, "a size")};
  if (layout.symmetry != Symmetry::General && layout.sizes[0] != layout.sizes[1])
    lines.fail(concat("a matrix with a symmetry is square, and this one is ", spell_sizes(layout.sizes)));
  if (is_array) return read_array(lines, layout, wanted.scalar);
  layout.declared_count = lines.natural(2, "a number of entries");
  return read_entries(lines, layout, wanted.scalar);
}

void write_matrix_market(const Tensor& tensor, StagedFile& file) {
  ir::Scalar scalar = tensor.scalar;
  bool is_pattern = scalar == ir::Scalar::Pattern;
  const char* field = is_pattern               ? "pattern"
                      : ir::is_complex(scalar) ? "complex"
                      : ir::is_float(scalar)   ? "real"
                                               : "integer";
  std::vector<int64_t> sizes = tensor.sizes;
  sizes.resize(2, 1);
  auto header = [&](const char* format) {
    return concat("%%MatrixMarket matrix ", format, ' ', field, " general\n", join(sizes, " "));
  };
  if (tensor.format.is_dense())
    file.write(
        {header("array"), "\n", entry_lines(convert(tensor, scalar, column_major(tensor.format.rank)), 0, true)});
  else file.write({header("coordinate"), concat(' ', tensor.count(), '\n'), entry_lines(tensor, 2, !is_pattern)});
}

} // namespace sparsec::data
