// A tensor as a few lines for the terminal.
#pragma once
#include "cli/data/tensor.h"

namespace sparsec::data {

/// The type and the first values, as in `f32[3] = [1, 2.5, 0]`. Ends in a newline.
std::string preview(const Tensor& tensor);

} // namespace sparsec::data
