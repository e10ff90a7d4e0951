#pragma once

#include <gtest/gtest.h>

/// Begins a test that limits or measures memory.
#define HALOTILE_SKIP_UNDER_ASAN()      \
  if (__has_feature(address_sanitizer)) \
  GTEST_SKIP() << "ASan reserves terabytes, and holds on to what is freed"
