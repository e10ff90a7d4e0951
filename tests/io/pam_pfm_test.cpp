#include "tests/io/files.hpp"

namespace halotile::test {
namespace {

using testing::HasSubstr;

using Pam = WithFolder;
using Pfm = WithFolder;

TEST_F(Pam, TakesItsLinesInAnyOrder) {
  const std::string file =
      "P7\n# A comment\nTUPLTYPE BLACKANDWHITE_ALPHA\nMAXVAL 1\nDEPTH 2\nHEIGHT 1\nWIDTH 2\nENDHDR\n";
  EXPECT_TRUE(same_bytes(decode(file + bytes({0, 1, 1, 0})).frame, image_of({2, 1, 2}, {0, 255, 255, 0})));
}

TEST_F(Pam, NamesWhatIsNotSupported) {
  const std::string start = "P7\nWIDTH 1\nHEIGHT 1\nMAXVAL 255\n";
  EXPECT_THAT(refusal(start + "DEPTH 5\nENDHDR\n12345"), HasSubstr("5 channels"));
  EXPECT_THAT(refusal(start + "DEPTH 4\nTUPLTYPE CMYK\nENDHDR\n1234"), HasSubstr("CMYK"));
}

TEST_F(Pfm, IsStoredBottomUpInEitherByteOrder) {
  constexpr std::uint32_t kOne = 0x3f800000;
  constexpr std::uint32_t kMinusTwo = 0xc0000000;
  const Frame image = image_of({1, 2, 1, Type::f32}, {-2, 1});
  EXPECT_TRUE(same_bytes(decode("Pf\n1 2\n1.0\n" + big(kOne) + big(kMinusTwo)).frame, image));
  EXPECT_EQ(encode("pfm", image), "Pf\n1 2\n-1.0\n" + little(kOne) + little(kMinusTwo));
  EXPECT_THAT(refusal("Pf\n1 1\n0\n1234"), HasSubstr("scale"));
}

}  // namespace
}  // namespace halotile::test
