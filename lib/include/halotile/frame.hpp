#pragma once

#include <cstddef>
#include <memory>

#include "halotile/device.hpp"
#include "halotile/view.hpp"

#pragma GCC visibility push(default)
namespace halotile {

/// An image that owns its pixels: interleaved rows, each aligned to 64 bytes or more. Move-only.
/// It must outlive the queued work that uses it.
class Frame {
 public:
  Frame() = default;

  /// The pixels are not initialised. Device memory is taken from the thread's current GPU.
  /// Without a GPU, pinned and unified frames are host frames, and a device frame throws DeviceUnavailable.
  explicit Frame(const Shape& shape, Memory memory = Memory::host, ChannelOrder order = ChannelOrder::rgb,
                 Alpha alpha = Alpha::independent);

  Frame(Frame&& other) noexcept;
  Frame& operator=(Frame&& other) noexcept;
  ~Frame() = default;

  /// A new frame with the pixels, channel order and alpha meaning of `source`. Waits for the copy.
  static Frame copy_of(const ConstView& source, Memory memory = Memory::host);

  const Shape& shape() const { return view_.shape; }
  Memory memory() const { return view_.memory; }
  void set_alpha(Alpha alpha) { view_.alpha = alpha; }
  View view() { return view_; }
  ConstView view() const { return view_; }
  operator View() & { return view_; }
  operator ConstView() const { return view_; }

 private:
  using Pixels = std::unique_ptr<void, void (*)(void*)>;

  Pixels pixels_{nullptr, nullptr};
  View view_;
};

/// Copies between views of one shape, whatever their memory and strides, and waits.
void copy(const ConstView& from, const View& to);

}  // namespace halotile
#pragma GCC visibility pop
