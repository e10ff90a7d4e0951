// Questions about where a view's bytes lie.
#pragma once

#include <cstddef>
#include <span>

#include "halotile/view.hpp"
#include "kernels/plan.hpp"

namespace halotile {

/// Both throw InvalidArgument. An output's samples must not share bytes, as with a stride of 0.
void validate_input(const ConstView& in);
void validate_output(const View& out, const Shape& expected);

/// From the view's lowest byte to its highest.
std::span<const std::byte> extent_of(const ConstView& view);
bool may_overlap(const ConstView& a, const ConstView& b);

/// Whether kernels can take the view as it is: interleaved rows of aligned samples.
bool suits_kernels(const ConstView& view);

/// The pitch of the library's own images.
std::ptrdiff_t aligned_pitch(const Shape& shape);
std::size_t aligned_bytes(const Shape& shape);

/// All of `out` from all of `in`.
kernels::Job whole_job(const ConstView& in, const View& out);

}  // namespace halotile
