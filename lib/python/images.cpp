#include "lib/python/images.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "halotile/error.hpp"
#include "lib/frames/buffer.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile::python {
namespace {

// In the order of Type.
constexpr std::array kTensorTypes{nb::dtype<std::uint8_t>(), nb::dtype<std::uint16_t>(),
                                  nb::dtype<std::int16_t>(), nb::dtype<float>()};
constexpr std::array<std::string_view, 4> kBufferTypes{"B", "H", "h", "f"};

template <class Name>
Type type_among(const std::array<Name, 4>& names, const Name& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw nb::type_error("the samples must be uint8, uint16, int16 or float32");
  return static_cast<Type>(found - names.begin());
}

std::string place_of(const Samples& samples) {
  return to_string(samples.gpu ? Device::cuda(*samples.gpu) : Device::cpu());
}

/// The addresses of the lowest byte, and of the one after the highest.
std::pair<std::intptr_t, std::intptr_t> extent_of(const Samples& samples) {
  auto low = reinterpret_cast<std::intptr_t>(samples.data);
  std::intptr_t high = low + size_of(samples.type);
  for (std::size_t axis = 0; axis < samples.lengths.size(); ++axis) {
    const std::int64_t reach = samples.strides[axis] * (samples.lengths[axis] - 1);
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

/// Unless each axis steps over all that the shorter strides cover.
bool shares_bytes(const Samples& samples) {
  const auto stride = [&](std::size_t axis) { return std::pair(std::abs(samples.strides[axis]), axis); };
  for (std::size_t axis = 0; axis < samples.lengths.size(); ++axis) {
    std::int64_t covered = size_of(samples.type);
    for (std::size_t inner = 0; inner < samples.lengths.size(); ++inner) {
      if (stride(inner) < stride(axis)) covered += stride(inner).first * (samples.lengths[inner] - 1);
    }
    if (samples.lengths[axis] > 1 && stride(axis).first < covered) return true;
  }
  return false;
}

}  // namespace

Samples::Samples(nb::handle exported) {
  if (PyCapsule_CheckExact(exported.ptr())) {
    take_tensor(exported);
  } else {
    take_buffer(exported);
  }
}

void Samples::Release::operator()(Py_buffer* buffer) const {
  PyBuffer_Release(buffer);
  delete buffer;
}

void Samples::take_buffer(nb::handle exported) {
  buffer_.reset(new Py_buffer{});
  if (PyObject_GetBuffer(exported.ptr(), buffer_.get(), PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  std::string_view format = buffer_->format;
  format.remove_prefix(std::min(format.find_first_not_of("@=^<"), format.size()));
  type = type_among(kBufferTypes, format);
  data = static_cast<std::byte*>(buffer_->buf);
  lengths.assign(buffer_->shape, buffer_->shape + buffer_->ndim);
  strides.assign(buffer_->strides, buffer_->strides + buffer_->ndim);
  read_only = buffer_->readonly != 0;
}

void Samples::take_tensor(nb::handle exported) {
  tensor_ = nb::cast<nb::ndarray<nb::ro>>(exported, false);
  const int place = tensor_.device_type();
  if (place == nb::device::cuda::value || place == nb::device::cuda_managed::value) {
    gpu = tensor_.device_id();
  } else if (place != nb::device::cpu::value && place != nb::device::cuda_host::value) {
    throw DeviceUnavailable(
        "the array is neither in host memory nor on an NVIDIA GPU. Move it to one of them.");
  }
  type = type_among(kTensorTypes, tensor_.dtype());
  data = static_cast<std::byte*>(const_cast<void*>(tensor_.data()));
  lengths.assign(tensor_.shape_ptr(), tensor_.shape_ptr() + tensor_.ndim());
  strides.assign(tensor_.stride_ptr(), tensor_.stride_ptr() + tensor_.ndim());
  // CuPy divides negative strides as unsigned numbers, which an unsigned product undoes.
  for (std::int64_t& stride : strides) {
    stride = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * tensor_.itemsize());
  }
}

Images::Images(Samples samples, Stream stream, std::optional<std::string_view> letters, ChannelOrder order,
               Alpha alpha)
    : samples_(std::move(samples)),
      stream_(stream),
      batch_(samples_.lengths, samples_.type, letters),
      first_(samples_.data, batch_.image(), 0, samples_.gpu ? Memory::device : Memory::host) {
  // The stride of an axis of one means nothing, and libraries fill it in as they like.
  const auto take_stride = [&](char letter, std::ptrdiff_t& stride) {
    if (batch_.along(letter, samples_.lengths) > 1) stride = batch_.along(letter, samples_.strides);
  };
  take_stride('H', first_.row_stride);
  take_stride('W', first_.pixel_stride);
  take_stride('C', first_.channel_stride);
  first_.order = order;
  first_.alpha = alpha;
}

Images Images::target(Samples samples, const Batch& result) const {
  if (samples.read_only) throw InvalidArgument("out is read-only");
  if (samples.gpu != gpu()) {
    throw InvalidArgument(
        fmt::format("out is on {}, but the image is on {}", place_of(samples), place_of(samples_)));
  }
  if (samples.lengths != result.lengths() || samples.type != result.image().type) {
    throw InvalidArgument(fmt::format("out is {} of {}, but the result is {} of {}",
                                      to_string(samples.lengths), dtype_of(samples.type),
                                      to_string(result.lengths()), dtype_of(result.image().type)));
  }
  if (result.count() > 0 && shares_bytes(samples)) {
    throw InvalidArgument(fmt::format("out's samples overlap: its strides are {} bytes for the shape {}",
                                      to_string(samples.strides), to_string(samples.lengths)));
  }
  return {std::move(samples), stream_, result.letters(), first_.order, first_.alpha};
}

bool Images::overlaps_elsewhere(const Images& target) const {
  const Samples& other = target.samples_;
  const bool in_place = other.data == samples_.data && other.strides == samples_.strides &&
                        target.batch_.image() == batch_.image();
  if (in_place) return false;
  const auto [low, high] = extent_of(samples_);
  const auto [other_low, other_high] = extent_of(other);
  return low < other_high && other_low < high;
}

std::vector<View> Images::all() const {
  std::vector<View> views(batch_.count(), first_);
  for (std::size_t image = 0; image < views.size(); ++image) {
    auto rest = static_cast<std::int64_t>(image);
    for (std::size_t axis = samples_.lengths.size(); axis-- > 0;) {
      if (batch_.letters()[axis] != 'N') continue;
      views[image].data += rest % samples_.lengths[axis] * samples_.strides[axis];
      rest /= samples_.lengths[axis];
    }
  }
  return views;
}

const View& Images::only() const {
  if (batch_.count() != 1) {
    throw InvalidArgument(fmt::format("the array of shape {} holds {} images, but must hold one",
                                      to_string(batch_.lengths()), batch_.count()));
  }
  wait();
  return first_;
}

void Images::wait() const {
  if (samples_.gpu) gpu::wait_on(*samples_.gpu, stream_);
}

nb::ndarray<nb::array_api> allocate(const Batch& batch, const Images& beside) {
  const Shape& image = batch.image();
  const std::int64_t bytes = batch.count() * image.samples() * size_of(image.type);
  auto buffer = std::make_unique<Buffer>();
  void* const data = buffer
                         ->reserve(std::max<std::int64_t>(bytes, 1), beside.first().memory,
                                   beside.gpu().value_or(Device::kCurrent))
                         .data;
  const nb::capsule owner(buffer.release(), [](void* owned) noexcept { delete static_cast<Buffer*>(owned); });
  const std::vector<std::size_t> lengths(batch.lengths().begin(), batch.lengths().end());
  return {data,
          lengths.size(),
          lengths.data(),
          owner,
          nullptr,
          kTensorTypes[static_cast<std::size_t>(image.type)],
          beside.gpu() ? nb::device::cuda::value : nb::device::cpu::value,
          beside.gpu().value_or(0)};
}

}  // namespace halotile::python
