// The images of a Python array, where they lie.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "halotile/device.hpp"
#include "lib/python/batch.hpp"

namespace halotile::python {

namespace nb = nanobind;

/// An array's samples, which stay where they are for as long as this lives.
struct Samples {
  /// From a DLPack capsule, or else a buffer, which unlike DLPack can have strides of any number of bytes.
  explicit Samples(nb::handle exported);

  std::byte* data = nullptr;
  Type type = Type::u8;
  PerAxis lengths;
  PerAxis strides;  ///< In bytes.
  std::optional<int> gpu;
  bool read_only = false;

 private:
  void take_buffer(nb::handle exported);
  void take_tensor(nb::handle exported);

  struct Release {
    void operator()(Py_buffer* buffer) const;
  };
  std::unique_ptr<Py_buffer, Release> buffer_;
  nb::ndarray<nb::ro> tensor_;
};

class Images {
 public:
  /// The samples are ready in the order of `stream`.
  Images(Samples samples, Stream stream, std::optional<std::string_view> letters, ChannelOrder order,
         Alpha alpha);

  const Batch& batch() const { return batch_; }
  Alpha alpha() const { return first_.alpha; }
  std::optional<int> gpu() const { return samples_.gpu; }
  Stream stream() const { return stream_; }

  /// `samples` as the place for a result of these images. Throws InvalidArgument if they cannot be that.
  Images target(Samples samples, const Batch& result) const;
  /// Whether a sample of `target` might lie on one of these, other than its own counterpart.
  bool overlaps_elsewhere(const Images& target) const;
  /// Whether writing one of `target`'s images might change another of these.
  bool clashes_with(const Images& target) const { return batch_.count() > 1 && overlaps_elsewhere(target); }

  /// The first, even of an empty batch.
  const View& first() const { return first_; }
  std::vector<View> all() const;
  /// Waits until it is ready. Throws InvalidArgument for a batch.
  const View& only() const;
  void wait() const;

 private:
  Samples samples_;
  Stream stream_;
  Batch batch_;
  View first_;
};

/// A new, packed array in the memory that holds `beside`, for another library to adopt through DLPack.
nb::ndarray<nb::array_api> allocate(const Batch& batch, const Images& beside);

}  // namespace halotile::python
