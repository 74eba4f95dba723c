// The terms in which the rules of the ops are written, and their messages.
#include "ir/verifier_signature.h"

#include <algorithm>

namespace sparsec::ir {

std::string Values::position() const {
  return concat(noun, " ", taken, region >= 0 && op.regions.size() > 1 ? concat(" of region ", region) : "");
}

void Values::mismatch(std::string_view wanted) const {
  if (left() == 0) throw Violation{&op, concat("lacks ", position(), ", which must be ", wanted)};
  throw Violation{&op, concat("needs ", wanted, " as ", position(), ", not ", spelling(next()))};
}

const Type& Values::take(const TypeClass& kind) {
  if (!next_is(kind)) mismatch(kind.name);
  const Type& type = next();
  ++taken;
  return type;
}

Values& Values::take(const Type& type, size_t count) {
  for (size_t n = 0; n < count; ++n, ++taken)
    if (left() == 0 || next() != type) mismatch(spelling(type));
  return *this;
}

Values& Values::take(std::span<const Type> types) {
  for (const Type& type : types) take(type);
  return *this;
}

std::vector<Type> Values::take_while(const TypeClass& kind) {
  std::vector<Type> types;
  while (next_is(kind)) types.push_back(take(kind));
  return types;
}

std::vector<Type> Values::take_rest(const TypeClass& kind) {
  std::vector<Type> types = take_while(kind);
  if (left() > 0) mismatch(kind.name);
  return types;
}

void Values::end() const {
  if (left() > 0) throw Violation{&op, concat("takes no ", position())};
}

void Signature::end() const {
  operands.end();
  results.end();
  for (const auto& [key, value] : op.attributes)
    require(std::ranges::find(asked, &value) != asked.end(), "takes no attribute '", key, "'");
}

template <class Kind> const Kind& Signature::attribute(std::string_view key, std::string_view kind) {
  const Attribute* found = op.attributes.find(key);
  require(std::get_if<Kind>(found) != nullptr, "needs ", kind, " as its attribute '", key, "'");
  asked.push_back(found);
  return std::get<Kind>(*found);
}

int64_t Signature::integer(std::string_view key, int64_t low, int64_t high) {
  int64_t value = attribute<int64_t>(key, "an integer");
  require(value >= low && value <= high, "needs '", key, "' from ", low, " to ", high, ", not ", value);
  return value;
}

const std::string& Signature::text(std::string_view key) { return attribute<std::string>(key, "a string"); }

const std::vector<std::string>& Signature::list(std::string_view key) {
  return attribute<std::vector<std::string>>(key, "a list of strings");
}

void Signature::optional_text(std::string_view key) {
  if (has(key)) text(key);
}

} // namespace sparsec::ir
