// A stored intermediate value, presence included.
#include "passes/tensor/temporary.h"

namespace sparsec::passes {

Temporary::Temporary(Builder& b, Layout layout, const std::string& name, const Vals& sizes, const Types& types,
                     const Body& present_and_values)
    : layout(layout) {
  const int rank = int(sizes.size());
  auto blank = [&](Scalar element, const Format& format) {
    return b.create_one(Opcode::Blank, sizes, Type::tensor(element, format)).named(name);
  };
  if (layout == Layout::Sparse) {
    const Format format = *named_format("sparse", rank);
    for (size_t n = 0; n < std::max<size_t>(types.size(), 1); ++n) {
      const Val destination = blank(types.empty() ? Scalar::Pattern : types[n].scalar, format);
      tensors.push_back(assign_whole(b, {destination}, sizes, [&](const Vals& indices) {
        const Vals all = present_and_values(indices);
        return Vals{all[0], types.empty() ? b.boolean(true) : all[1 + n]};
      })[0]);
    }
    return;
  }
  const bool flagged = layout == Layout::DenseFlagged;
  if (flagged) tensors.push_back(blank(Scalar::Bool, dense_format(rank)));
  for (const Type& type : types) tensors.push_back(blank(type.scalar, dense_format(rank)));
  tensors = assign_whole(b, tensors, sizes, [&](const Vals& indices) {
    return joined({b.boolean(true)}, slice(present_and_values(indices), !flagged));
  });
}

Vals Temporary::read(Val valid, const Vals& subscripts) const {
  Vals values;
  for (const Val tensor : tensors) values.push_back(read_element(tensor, valid, subscripts)[1]);
  if (layout == Layout::DenseFlagged) return joined({valid & values[0]}, slice(values, 1));
  return joined({layout == Layout::Dense ? valid : read_element(tensors[0], valid, subscripts)[0]}, values);
}

Vals read_element(Val tensor, Val valid, const Vals& subscripts) {
  const Scalar element = tensor.scalar() == Scalar::Pattern ? Scalar::Bool : tensor.scalar();
  return tensor.builder->create(Opcode::Read, joined({tensor, valid}, subscripts), Types{Scalar::Bool, element});
}

} // namespace sparsec::passes
