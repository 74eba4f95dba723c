// NumPy's .npy files: a Python dictionary that gives the type, order and shape, and then the elements.
#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "cli/data/formats.h"
#include "ir/text.h"

namespace sparsec::data {
namespace {

using ir::Scalar;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

struct Sections {
  std::string_view dictionary, data;
};

Sections sections(std::string_view bytes) {
  size_t length_at = magic.size() + 2;
  if (!bytes.starts_with(magic) || bytes.size() < length_at + 4) throw Error("it is not a NumPy array file");
  size_t length_bytes = bytes[magic.size()] == 1 ? 2 : 4, length = 0;
  std::memcpy(&length, &bytes[length_at], length_bytes);
  bytes.remove_prefix(length_at + length_bytes);
  if (length > bytes.size()) throw Error("the file ends inside its header");
  return {bytes.substr(0, length), bytes.substr(length)};
}

/// The text from the key's value on.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  size_t at = dictionary.find(key);
  if (at != std::string_view::npos) at = dictionary.find_first_not_of("'\": ", at + key.size());
  if (at == std::string_view::npos) throw Error(concat("the header has no '", key, "'"));
  return dictionary.substr(at);
}

/// `descr` starts with a byte order, as in `<f4`.
Scalar read_scalar(std::string_view descr) {
  std::string_view code = descr.substr(1, descr.find_first_of("'\"") - 1);
  for (int n = 0; n < static_cast<int>(Scalar::Pattern); ++n)
    if (auto scalar = static_cast<Scalar>(n); scalar != Scalar::BF16 && npy_descr(scalar).substr(1) == code)
      return scalar;
  throw Error("its elements are not bools, integers, floats of up to 64 bits or complex numbers of up to 128");
}

std::vector<int64_t> read_shape(std::string_view tuple) {
  size_t close = tuple.find(')');
  if (!tuple.starts_with('(') || close == std::string_view::npos) throw Error("the header's shape is not a tuple");
  std::vector<int64_t> sizes;
  for (size_t at = 1; (at = tuple.find_first_not_of(", L", at)) < close;) {
    auto [end, error] = std::from_chars(&tuple[at], &tuple[close], sizes.emplace_back());
    if (error != std::errc{} || sizes.back() < 0) throw Error("the header's shape is not a tuple of sizes");
    at = end - tuple.data();
  }
  if (sizes.size() > ir::max_rank)
    throw Error(concat("the rank is ", sizes.size(), ", and the limit is ", ir::max_rank));
  return sizes;
}

} // namespace

std::string npy_descr(Scalar scalar) {
  int bytes = ir::byte_size(scalar);
  char kind = ir::is_complex(scalar)    ? 'c'
              : ir::is_float(scalar)    ? 'f'
              : ir::is_signed(scalar)   ? 'i'
              : ir::is_unsigned(scalar) ? 'u'
                                        : 'b';
  return concat(bytes == 1 ? '|' : '<', kind, bytes);
}

std::string npy_header(std::string_view descr, std::span<const int64_t> sizes) {
  std::string dictionary = concat("{'descr': '", descr, "', 'fortran_order': False, 'shape': (", join(sizes, ", "),
                                  sizes.size() == 1 ? ",), }" : "), }");
  constexpr size_t prefix = magic.size() + 4, alignment = 64;
  dictionary.append(alignment - 1 - (prefix + dictionary.size()) % alignment, ' ');
  size_t length = dictionary.size() + 1;
  return concat(magic, '\1', '\0', static_cast<char>(length), static_cast<char>(length >> 8), dictionary, '\n');
}

std::string_view npy_data(std::string_view bytes) { return sections(bytes).data; }

Tensor read_npy(std::string_view bytes) {
  auto [dictionary, data] = sections(bytes);
  std::string_view descr = value_of(dictionary, "descr");
  Scalar scalar = read_scalar(descr);
  std::vector<int64_t> sizes = read_shape(value_of(dictionary, "shape"));
  bool by_columns = value_of(dictionary, "fortran_order").starts_with("True");
  Tensor tensor = dense_tensor(scalar, *ir::named_format(by_columns ? "colmajor" : "dense", sizes.size()), sizes, {});
  size_t needed = checked_product(tensor.count(), ir::byte_size(scalar));
  if (data.size() != needed)
    throw Error(concat("the shape ", spell_sizes(sizes), " of ", ir::spelling(scalar), " takes ", needed,
                       " bytes, and the file holds ", data.size()));
  std::span<const std::byte> elements = std::as_bytes(std::span(data));
  tensor.values.assign(elements.begin(), elements.end());
  if (descr.starts_with('>')) {
    int width = ir::byte_size(ir::real_part(scalar));
    for (auto part = tensor.values.begin(); part != tensor.values.end(); part += width)
      std::reverse(part, part + width);
  }
  if (scalar == Scalar::Bool)
    for (std::byte& value : tensor.values) value = std::min(value, std::byte{1});
  return tensor;
}

void write_npy(const Tensor& tensor, StagedFile& file) {
  Scalar scalar = tensor.scalar == Scalar::BF16      ? Scalar::F32
                  : tensor.scalar == Scalar::Pattern ? Scalar::Bool
                                                     : tensor.scalar;
  Tensor dense = convert(tensor, scalar, ir::dense_format(tensor.format.rank));
  file.write({npy_header(npy_descr(scalar), dense.sizes), as_text(dense.values)});
}

} // namespace sparsec::data
