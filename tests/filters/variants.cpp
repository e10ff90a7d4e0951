#include "variants.hpp"

#include <fmt/core.h>

#include <map>
#include <random>

#include "halotile/registry.hpp"

namespace halotile::test {

std::string irregular_kernel(int width, int height, double unit, double largest) {
  std::mt19937 generator(width * 1000 + height);
  const auto steps = static_cast<unsigned>(largest / unit);
  std::string text;
  for (int i = 0; i < width * height; ++i) {
    const double weight = unit * (static_cast<double>(generator() % (2 * steps + 1)) - steps);
    text += fmt::format("{}{}", i == 0 ? "" : i % width == 0 ? "; " : " ", weight);
  }
  return text;
}

std::vector<std::string> variants_of(const std::string& filter) {
  static const std::map<std::string, std::vector<std::string>> more = {
      {"gaussian",
       {"0,size=1", "0,size=3", "0,size=9x7", "0,size=11", "0.2,size=9", "1,size=5", "5,size=31", "8,size=65",
        "9,size=67x3", "2,size=1x17"}},
      {"box", {"1", "3", "2", "1x6", "17", "31x65"}},
      {"correlate",
       {"1", "0 0; 0 0,delta=7", "0.5 0.25; 0.125 -0.375,delta=0.5", "1 1 1; 1 1 1; 1 1 1,normalize",
        "-1 -2; -3 -4,normalize,type=u16", "300 -299,type=u8",
        "1 2 3 2 1; 2 4 6 4 2; -1 -2 -3 -2 -1,anchor=4x0,type=s16",  // Of rank one.
        irregular_kernel(3, 3, 0.013, 0.4) + ",delta=20.3", irregular_kernel(5, 5, 1, 3) + ",type=s16",
        irregular_kernel(7, 7, 0.0007, 0.05) + ",delta=100", irregular_kernel(9, 4, 0.37, 9) + ",type=f32",
        irregular_kernel(15, 15, 0.0003, 0.02) + ",anchor=2x13", irregular_kernel(13, 11, 1, 2) + ",type=f32",
        irregular_kernel(1, 70, 0.003, 0.1)}},
      {"convolve",
       {"1 2 3 4; 5 6 7 9,anchor=0x1,normalize", irregular_kernel(6, 5, 0.011, 0.2) + ",delta=64"}},
      {"separable",
       {"1; 1", "1 2 1; 1 2 1,normalize", "0.2 0.5 0.3; 0.1 0.9,delta=-3.25,anchor=0x1",
        "1 -4 6 -4 1; 1 1 1 1,type=f32", "1 1 1; 1 2,normalize,type=u8",
        irregular_kernel(21, 2, 0.007, 0.2)}},
      {"sobel",
       {"y", "xx", "xy", "x,size=1", "yy,size=1", "x,size=5", "xy,size=7", "x,size=7", "y,size=31",
        "x,scale=-3", "x,scale=0.3", "y,scale=40"}},
      {"laplacian", {"3", "7", "31"}},
      {"unsharp", {"0.6,amount=3", "1,amount=0", "1,threshold=0.25", "3,amount=0.5,threshold=40"}},
      {"dog", {"3,sigma2=0.5"}},
      {"log", {"0.5", "4"}},
      {"gabor", {"1.5,wavelength=4,angle=90", "1,wavelength=3,angle=-120,aspect=2,phase=45"}},
      {"motion", {"1", "6,angle=90", "7.5,angle=135"}},
      {"disk", {"0.5", "7.3"}},
      {"median", {"1", "5", "7"}},
      {"percentile", {"0,size=3", "100,size=3"}},
      {"erode", {"1", "2,iterations=3", "17x8,border=ignore", "8x11,shape=ellipse"}},
      {"dilate", {"1x21", "13,shape=ellipse,border=ignore", "4x2,shape=1 0 0 1; 0 0 2 -1,iterations=2"}},
      {"open", {"4,iterations=2"}},
      {"close", {"4x3,shape=cross,iterations=2,border=ignore"}},
      {"outline", {"2,shape=ellipse"}},
      {"bilateral", {"0.3,range=2000", "3,range=0.3,size=9", "4,range=20000,size=15", "0.1,range=10,size=7"}},
      {"guided", {"1,eps=0.04", "9,eps=4e7"}},
      {"canny", {"0,high=0", "200,high=900.5", "1.5,high=5,l2", "50000,high=250000", "300,high=700,l2"}},
      {"threshold", {"otsu", "0.25,invert", "-1", "255", "-20000.5", "40000,invert", "1e20"}},
      {"adaptive",
       {"3", "5,c=-0.2,method=gaussian", "21,c=-7.5", "9,c=300,method=gaussian", "25,c=-3,method=gaussian"}},
      {"normalize", {"type=f32", "type=u16", "type=s16", "type=u8"}},
      {"resize",
       {"100%", "200%", "100/3%", "73%", "37%,method=linear", "50%,method=linear", "9%,method=linear", "5x3",
        "x31", "1x1", "130x7", "11x90,method=area", "170%,method=area", "61%,method=nearest",
        "310%,method=nearest", "143%,method=cubic", "45x60,method=cubic", "40%,method=lanczos"}},
      {"rotate", {"180", "45,expand,method=nearest", "200,method=lanczos,size=50x20", "0"}},
      {"affine",
       {"0.11 0.02 9; -0.03 0.2 4,method=cubic", "-3 0 60; 1 4 -20,size=70x9",
        "1 0 3; 0 1 -2,method=nearest"}},
      {"perspective",
       {"2 0.2 -3; 0 2 1; 0 0.002 2,method=cubic,size=60x30", "1 0 0; 0 1 0; 0.001 0.001 1,method=nearest"}},
      {"remap",
       {"1 2 3.5 -0.25 -7 40; 0 0 12.75 8.5 300 -200", "-5 -4 41 2; 3 25 38 20,size=33x17,method=lanczos",
        "40 0 0 3; 36 20 -2 17,size=21x9,method=nearest"}},
      {"crop", {"1x1+0+0", "50x30-7-5,border=constant:9", "3x70+400-2,border=wrap"}},
      {"convert",
       {"u8", "u16", "s16", "f32", "u8,scale=1/257", "u8,scale=255,offset=0.5", "f32,scale=-3,offset=1,abs"}},
  };
  std::vector<std::string> variants = find_filter(filter)->examples;
  if (const auto found = more.find(filter); found != more.end()) {
    variants.insert(variants.end(), found->second.begin(), found->second.end());
  }
  for (std::string& variant : variants) variant.insert(0, filter + " ");
  return variants;
}

}  // namespace halotile::test
