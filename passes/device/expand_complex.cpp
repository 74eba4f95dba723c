// Writes complex arithmetic in real and imaginary parts. Complex values are then only built, taken apart and moved.
#include <algorithm>
#include <cmath>

#include "ir/rewriter.h"
#include "passes/pipeline.h"

namespace sparsec::passes {
namespace {

using namespace ir;
using enum Opcode;

struct Parts {
  Val re, im;
};

Val call(Opcode code, Val x) { return x.builder->apply(code, {x}); }
Val number(Val like, double value) { return like.builder->real(like.type(), value); }
Parts parts_of(Val z) { return {call(Re, z), call(Im, z)}; }

/// a * b + c * d
Val sum_of_products(Val a, Val b, Val c, Val d) {
  const Val first = a * b;
  return first + c * d;
}

/// Scaled, so that the squares neither overflow nor vanish.
Val magnitude(Parts z) {
  Builder& b = *z.re.builder;
  const Val x = call(Abs, z.re), y = call(Abs, z.im), large = max(x, y), ratio = min(x, y) / large;
  const Val infinity = number(x, INFINITY), x_is_infinite = x == infinity,
            is_infinite = x_is_infinite | (y == infinity);
  const Val finite = large * call(Sqrt, ratio * ratio + 1);
  return b.select(is_infinite, infinity, b.select(large == 0, large, finite));
}

/// Smith's method: scale by the divisor's larger part.
Parts divide(Parts a, Parts d) {
  Builder& b = *a.re.builder;
  const Val imaginary_size = call(Abs, d.im), is_real = imaginary_size <= call(Abs, d.re);
  const Vals pick = b.select(is_real, Vals{d.re, d.im, a.re, a.im}, Vals{d.im, d.re, a.im, a.re});
  const Val ratio = b.select(pick[1] == 0, pick[1], pick[1] / pick[0]), scale = pick[0] + pick[1] * ratio;
  const Val re = (pick[2] + pick[3] * ratio) / scale, im = (pick[3] - pick[2] * ratio) / scale;
  return {re, b.select(is_real, im, -im)};
}

Parts square_root(Parts z) {
  Builder& b = *z.re.builder;
  const Val half_size = magnitude(z) / 2, large = call(Sqrt, half_size + call(Abs, z.re) / 2);
  const Val small = b.select(large == 0, large, call(Abs, z.im) / large / 2);
  const Vals picked = b.select(z.re < 0, Vals{small, large}, Vals{large, small});
  const Scalar word = z.im.scalar() == Scalar::F32 ? Scalar::I32 : Scalar::I64;
  const Val is_negative = b.bitcast(z.im, word) < 0;
  return {picked[0], b.select(is_negative, -picked[1], picked[1])};
}

Parts hyperbolic(Val x) { // cosh and sinh
  const Val up = call(Expm1, x), down = call(Expm1, -x), cosh = (up + down) / 2 + 1;
  return {cosh, (up - down) / 2};
}

/// The logarithm of `z`, whose squared magnitude is `1 + excess`. Near 1, that is the accurate way.
Parts logarithm(Parts z, Val excess) {
  Builder& b = *z.re.builder;
  const Val near = call(Log1p, excess) / 2, far = call(Log, magnitude(z));
  const Val re = b.select(call(Abs, excess) < number(excess, 0.5), near, far);
  return {re, b.apply(Atan2, {z.im, z.re})};
}

Parts tangent_hyperbolic(Parts z) {
  Builder& b = *z.re.builder;
  const Val t = call(Tan, z.im), beta = t * t + 1;
  // Past this the real part is 1 to the last place, and the squares would overflow.
  const Val limit = number(z.re, 20), x = min(max(z.re, -limit), limit);
  const Parts h = hyperbolic(x);
  const Val scale = beta * h.im * h.im + 1, re = beta * h.re * h.im / scale;
  const Val fading = call(Exp, (call(Abs, z.re) - limit) * -2), im = t / scale;
  return {re, b.select(x == z.re, im, im * fading)};
}

Parts expand(Opcode code, Parts a, Parts c) {
  Builder& b = *a.re.builder;
  auto turned = [&](Val size) { return b.select(a.im == 0, a.im, size * call(Sin, a.im)); };
  switch (code) {
  case Add: return {a.re + c.re, a.im + c.im};
  case Sub: return {a.re - c.re, a.im - c.im};
  case Neg: return {-a.re, -a.im};
  case Mul: return {sum_of_products(a.re, c.re, -a.im, c.im), sum_of_products(a.re, c.im, a.im, c.re)};
  case Div: return divide(a, c);
  case Sqrt: return square_root(a);
  case Exp: {
    const Val size = call(Exp, a.re);
    return {size * call(Cos, a.im), turned(size)};
  }
  case Expm1: {
    const Val grown = call(Expm1, a.re), half = call(Sin, a.im / 2), cosine = call(Cos, a.im);
    return {sum_of_products(grown, cosine, half * -2, half), turned(call(Exp, a.re))};
  }
  case Log: {
    const Val below = a.re - 1;
    return logarithm(a, sum_of_products(below, a.re + 1, a.im, a.im));
  }
  case Log1p: {
    const Val excess = sum_of_products(a.re, a.re + 2, a.im, a.im);
    return logarithm({a.re + 1, a.im}, excess);
  }
  case Tanh: return tangent_hyperbolic(a);
  default: {
    const Parts h = hyperbolic(a.im);
    const Val sine = call(Sin, a.re), cosine = call(Cos, a.re);
    return code == Sin ? Parts{sine * h.re, cosine * h.im} : Parts{cosine * h.re, -sine * h.im};
  }
  }
}

Val convert(Val value, Scalar to) {
  Builder& b = *value.builder;
  if (!is_complex(value.scalar())) return b.apply(Complex, {value.to(real_part(to)), b.zero(real_part(to))});
  const Parts z = parts_of(value);
  if (is_complex(to)) return b.apply(Complex, {z.re.to(real_part(to)), z.im.to(real_part(to))});
  const Val re = z.re.to(to);
  return to == Scalar::Bool ? re | z.im.to(to) : re;
}

bool computes_complex(const Op& op) {
  if (!op.has(Pure) || op.operands.empty() || !op.operands[0]->type.is_number()) return false;
  if (op.code == Complex || op.code == Re || op.code == Im || op.code == Bitcast || op.code == Select) return false;
  return is_complex(op.operands[0]->type.scalar) || is_complex(op.result()->type.scalar);
}

Val expand(Builder& b, const Op& op, const Vals& operands) {
  if (op.code == Convert) return convert(operands[0], op.result()->type.scalar);
  const Parts a = parts_of(operands[0]), c = parts_of(operands.back());
  if (op.code == Abs) return magnitude(a);
  if (op.code == Eq || op.code == Ne) {
    const Val same_re = a.re == c.re, same = same_re & (a.im == c.im);
    return op.code == Eq ? same : !same;
  }
  const Parts z = expand(op.code, a, c);
  return b.apply(Complex, {z.re, z.im});
}

} // namespace

void expand_complex(Module& module, Context&) {
  bool found = false;
  walk(*module.body, [&](const Op& op) { found |= computes_complex(op); });
  if (!found) return;
  rewrite(module, [](Rewriter& rewriter, const Op& op) {
    if (!computes_complex(op)) return false;
    rewriter.bind(op.result(), expand(rewriter.b, op, rewriter(op.operands)));
    return true;
  });
}

} // namespace sparsec::passes
