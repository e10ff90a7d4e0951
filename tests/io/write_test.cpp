#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/io/files.hpp"
#include "tests/support/devices.hpp"

namespace halotile::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Writing : public WithFolder {
 protected:
  const Frame image_ = random_image({13, 9, 3});
};

TEST_F(Writing, TakesAnyStrides) {
  const Frame deep = random_image({13, 9, 3, Type::u16});
  const GuardedImage scattered(deep, {.offset = 1, .padding = 3, .bottom_up = true});
  ConstView green = deep;
  green.data = green.address(0, 0, 1);
  green.shape.channels = 1;
  for (const char* extension : {"png", "npy", "pnm"}) {
    EXPECT_TRUE(same_bytes(decode(encode(extension, scattered.view())).frame, deep)) << extension;
    EXPECT_TRUE(same_bytes(decode(encode(extension, green)).frame, green)) << extension;
  }
}

TEST_F(Writing, StoresBgrAsRgb) {
  const Frame stored = image_of({1, 1, 4, Type::u16}, {300, 400, 500, 600});
  ConstView bgra = stored;
  bgra.order = ChannelOrder::bgr;
  EXPECT_TRUE(same_bytes(decode(encode("png", bgra)).frame, image_of(stored.shape(), {500, 400, 300, 600})));
}

TEST_F(Writing, DropsAlphaOnlyWhereNothingIsLost) {
  EXPECT_TRUE(same_bytes(decode(encode("ppm", image_of({1, 1, 4}, {1, 2, 3, 255}))).frame,
                         image_of({1, 1, 3}, {1, 2, 3})));
  EXPECT_THAT([&] { encode("jpg", image_of({1, 1, 4}, {1, 2, 3, 254})); },
              ThrowsMessage<InvalidArgument>(HasSubstr("alpha")));
  EXPECT_THROW(encode("pgm", image_of({1, 1, 2, Type::u16}, {1, 255})), InvalidArgument);
}

TEST_F(Writing, RefusesWhatTheFormatCannotHold) {
  EXPECT_THAT([&] { encode("png", flat_image({1, 1, 1, Type::s16}, 0)); },
              ThrowsMessage<InvalidArgument>(HasSubstr("PNG cannot hold s16")));
  EXPECT_THROW(encode("jpg", flat_image({1, 1, 1, Type::u16}, 0)), InvalidArgument);
  EXPECT_THROW(encode("tga", flat_image({65536, 1}, 0)), InvalidArgument);
  EXPECT_THROW(encode("gif", image_), InvalidArgument);
  EXPECT_THROW(encode("png", ConstView()), InvalidArgument);
  EXPECT_THROW(encode("png", ConstView(nullptr, {1, 1})), InvalidArgument);
  EXPECT_THAT(listing(), ElementsAre());
}

TEST_F(Writing, AFailureLeavesTheOldFileWholeAndNothingElse) {
  const fs::path target = save("out.hdr", "old");
  EXPECT_THROW(write(target, flat_image({1, 1, 3, Type::f32}, -1)), InvalidArgument);
  EXPECT_EQ(contents(target), "old");
  EXPECT_THAT(listing(), ElementsAre("out.hdr"));
}

TEST_F(Writing, KeepsPermissionsAndObeysTheUmask) {
  const auto mode = static_cast<fs::perms>(0640);
  fs::permissions(save("old.PNG", "old"), mode);
  write(path("old.PNG"), image_);
  EXPECT_EQ(fs::status(path("old.PNG")).permissions(), mode);
  EXPECT_TRUE(same_bytes(read(path("old.PNG")), image_));

  write(path("new.png"), image_);
  EXPECT_EQ(fs::status(path("new.png")).permissions(), fs::status(save("plain", "")).permissions());
}

TEST_F(Writing, FollowsLinks) {
  fs::create_directory(path("store"));
  fs::create_symlink("store/real.png", path("first.png"));
  fs::create_symlink("first.png", path("second.png"));
  for (const int seed : {1, 2}) {  // To a missing file, then to an old one.
    const Frame image = random_image({4, 4}, seed);
    write(path("second.png"), image);
    EXPECT_TRUE(fs::is_symlink(path("first.png")) && fs::is_symlink(path("second.png")));
    EXPECT_TRUE(same_bytes(read(path("store/real.png")), image));
  }
  fs::create_symlink("loop.png", path("loop.png"));
  EXPECT_THROW(write(path("loop.png"), image_), FileError);
}

TEST_F(Writing, DoesNotReplaceWhatIsNoFile) {
  const fs::path pipe = path("pipe.ppm");
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  const int reader = ::open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  write(pipe, image_);
  std::string received(4096, '\0');
  received.resize(::read(reader, received.data(), received.size()));
  ::close(reader);
  EXPECT_EQ(received, encode("ppm", image_));
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(Writing, AppendsToADescriptorAndLeavesItOpen) {
  const int open = ::open(path("stream").c_str(), O_WRONLY | O_CREAT, 0600);
  for (int i = 0; i < 2; ++i) write({open, "a stream"}, image_, {.format = FileFormat::png});
  EXPECT_EQ(::close(open), 0);
  EXPECT_EQ(contents(path("stream")), encode("png", image_) + encode("png", image_));
}

TEST_F(Writing, IsReadBackFromMemory) {
  const std::string file = encode("png", image_);
  EXPECT_EQ(encode("png", read({file, "a message"})), file);
  EXPECT_THAT([&] { read({file.substr(0, 50), "a message"}); },
              ThrowsMessage<FileError>(HasSubstr("cannot read a message: the file is truncated")));
}

TEST_F(Writing, NamesAPlaceThatCannotBeWritten) {
  EXPECT_THAT([&] { write(path("absent/out.png"), image_); },
              ThrowsMessage<FileError>(HasSubstr("absent does not exist")));
  fs::create_directory(path("folder.png"));
  EXPECT_THAT([&] { check_writable(path("folder.png")); },
              ThrowsMessage<FileError>(HasSubstr("is a folder")));
}

class GpuFiles : public Writing {
  void SetUp() override { skip_unless_present(Device::cuda()); }
};

TEST_F(GpuFiles, GoToAndFromEveryKindOfMemory) {
  for (const char* extension : {"png", "npy", "bmp"}) {
    const std::string file = encode(extension, image_);
    for (const Memory memory : {Memory::pinned, Memory::device, Memory::unified}) {
      const Frame frame = read(save("sample", file), memory);
      EXPECT_EQ(frame.memory(), memory);
      EXPECT_EQ(encode(extension, frame), file);
    }
  }
}

}  // namespace
}  // namespace halotile::test
