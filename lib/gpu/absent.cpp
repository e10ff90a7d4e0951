// The GPU's side of a build without CUDA.
#include <string>

#include "halotile/error.hpp"
#include "lib/gpu/gpu.hpp"

namespace halotile {

void wait(Stream /*stream*/) {}

namespace gpu {
namespace {

constexpr const char* kWhy =
    "this build is CPU-only. Install the CUDA Toolkit (12 or later) and build again.";

[[noreturn]] void refuse() { throw DeviceUnavailable(std::string("no usable GPU: ") + kWhy); }

}  // namespace

Devices find_gpus() { return {{}, {}, kWhy}; }
bool is_warm() { return false; }
int resolve(int /*index*/, const ConstView& /*in*/, const ConstView& /*out*/) { refuse(); }
Allocation allocate(std::size_t /*bytes*/, Memory /*memory*/) { refuse(); }
Frame frame_on(int /*index*/, const Shape& /*shape*/, ChannelOrder /*order*/, Alpha /*alpha*/) { refuse(); }
std::size_t free_bytes(int /*index*/) { refuse(); }
OwnedStream make_stream(int /*index*/) { refuse(); }
void copy(const ConstView& /*from*/, const View& /*to*/) { refuse(); }
void wait_on(int /*index*/, Stream /*stream*/) { refuse(); }
std::shared_ptr<const CallersArray> adopt(cudaArray* /*array*/, const Shape& /*shape*/) { refuse(); }
cudaArray* array_under(unsigned long long /*texture*/) { refuse(); }
int holder_of(const CallersArray& /*array*/) { refuse(); }
std::unique_ptr<const Program> make_program(const Passes& /*passes*/, int /*index*/) { refuse(); }

}  // namespace gpu
}  // namespace halotile
