// The whole library. read() and write() need halotile::io at link time.
#pragma once

#include "halotile/array_view.hpp"
#include "halotile/bands.hpp"
#include "halotile/compare.hpp"
#include "halotile/device.hpp"
#include "halotile/error.hpp"
#include "halotile/filters.hpp"
#include "halotile/frame.hpp"
#include "halotile/frame_stream.hpp"
#include "halotile/io.hpp"
#include "halotile/pipeline.hpp"
#include "halotile/registry.hpp"
#include "halotile/view.hpp"
