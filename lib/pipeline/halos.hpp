#pragma once

#include <vector>

#include "halotile/pipeline.hpp"
#include "lib/filters/graph.hpp"

namespace halotile {

/// Whether a pass is global: its jobs are whole images, and no halo describes it.
bool needs_whole_image(const Passes& passes);

/// For each image, how far from a pixel of the result it is read. With `mirrored`, each pass reaches as far
/// one way as the other, which also covers what a reflecting border makes it read.
std::vector<Halo> halos_of(const Passes& passes, bool mirrored);

}  // namespace halotile
