#include <halotile/halotile.hpp>
#include <halotile/testing.hpp>

namespace ht = halotile;

TEST(Edges, StayAsTheyWere) {
  const ht::Pipeline edges{ht::Gaussian{.sigma = 1.4}, ht::Sobel{}};
  EXPECT_THAT(edges(ht::read("card.png")), ht::MatchesGolden("edges.tif"));
}
