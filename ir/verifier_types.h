// The sets of types that the rules of the ops ask for.
#pragma once
#include "ir/verifier_signature.h"

namespace sparsec::ir::type_classes {

using enum Scalar;

inline bool is_scalar(const Type& t) { return t.is_number() && !t.is_vector(); }
inline bool has_integers(const Type& t) { return t.is_number() && is_integer(t.scalar); }
inline bool has_floats(const Type& t) { return t.is_number() && (t.scalar == F32 || t.scalar == F64); }
inline bool has_complex(const Type& t) { return t.is_number() && is_complex(t.scalar); }
inline bool has_bools(const Type& t) { return t.is_number() && t.scalar == Bool; }
inline bool has_reals(const Type& t) { return has_integers(t) || has_floats(t); }
inline bool is_global(const Type& t) { return t.is_pointer() && t.space == Space::Global; }
inline bool points_to(const Type& t, Scalar a, Scalar b) { return is_global(t) && (t.scalar == a || t.scalar == b); }

#define SPARSEC_TYPE_CLASS(id, name, condition)                                                                        \
  inline constexpr TypeClass id {                                                                                      \
    name, []([[maybe_unused]] const Type& t) { return condition; }                                                     \
  }
SPARSEC_TYPE_CLASS(anything, "a value", true);
SPARSEC_TYPE_CLASS(a_number, "a number", t.is_number());
SPARSEC_TYPE_CLASS(a_scalar, "a scalar", is_scalar(t));
SPARSEC_TYPE_CLASS(a_vector, "a vector", t.is_vector());
SPARSEC_TYPE_CLASS(a_bool, "a bool", has_bools(t));
SPARSEC_TYPE_CLASS(an_integer, "an integer", has_integers(t));
SPARSEC_TYPE_CLASS(an_index, "a scalar integer", is_scalar(t) && has_integers(t));
SPARSEC_TYPE_CLASS(a_position, "i32 or i64", t == I32 || t == I64);
SPARSEC_TYPE_CLASS(a_lane_mask, "u32 or u64", t == U32 || t == U64);
SPARSEC_TYPE_CLASS(some_bits, "a bool or an integer", has_bools(t) || has_integers(t));
SPARSEC_TYPE_CLASS(a_float, "f32 or f64", has_floats(t));
SPARSEC_TYPE_CLASS(a_complex, "a complex number", has_complex(t));
SPARSEC_TYPE_CLASS(an_inexact, "f32, f64 or a complex number", has_floats(t) || has_complex(t));
SPARSEC_TYPE_CLASS(a_real, "an integer, f32 or f64", has_reals(t));
SPARSEC_TYPE_CLASS(a_computed, "an integer, f32, f64 or a complex number", has_reals(t) || has_complex(t));
SPARSEC_TYPE_CLASS(a_comparable, "a pointer, or a number other than f16 and bf16",
                   t.is_pointer() || has_bools(t) || has_reals(t) || has_complex(t));
SPARSEC_TYPE_CLASS(a_datum, "a number or a pointer", !t.is_tensor());
SPARSEC_TYPE_CLASS(a_parameter, "a number or a global pointer", t.is_number() || is_global(t));
SPARSEC_TYPE_CLASS(a_memo_result, "i64 or a global pointer", t == I64 || is_global(t));
SPARSEC_TYPE_CLASS(a_pointer, "a pointer", t.is_pointer());
SPARSEC_TYPE_CLASS(a_global, "a global pointer", is_global(t));
SPARSEC_TYPE_CLASS(a_local, "a shared or private pointer", t.is_pointer() && !is_global(t));
SPARSEC_TYPE_CLASS(some_integers, "a global pointer to integers", is_global(t) && is_integer(t.scalar));
SPARSEC_TYPE_CLASS(some_keys, "ptr<u32> or ptr<u64>", points_to(t, U32, U64));
SPARSEC_TYPE_CLASS(some_payloads, "ptr<i32> or ptr<i64>", points_to(t, I32, I64));
SPARSEC_TYPE_CLASS(a_tensor, "a tensor", t.is_tensor());
SPARSEC_TYPE_CLASS(a_scalar_or_tensor, "a scalar or a tensor", is_scalar(t) || t.is_tensor());
#undef SPARSEC_TYPE_CLASS

} // namespace sparsec::ir::type_classes
