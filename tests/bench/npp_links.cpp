// NPP's calls between a chain's filters. Its gradient is s16, which the threshold after it takes as it is.
#include <nppi_color_conversion.h>
#include <nppi_filtering_functions.h>
#include <nppi_threshold_and_compare_operations.h>

#include "npp_calls.hpp"

namespace halotile::bench {

std::vector<Way> npp_link_ways(std::span<const Step> steps, std::size_t index, const Slot& like,
                               const NppStreamContext& context) {
  const Shape& shape = like.in.shape;
  const NppiSize size{shape.width, shape.height};
  const int s16_pitch = shape.width * size_of(Type::s16);
  const auto is_cut_gradient = [&](std::size_t at) {
    return at + 1 < steps.size() && std::holds_alternative<Gradient>(steps[at]) &&
           std::holds_alternative<Threshold>(steps[at + 1]) && shape.channels == 1;
  };
  if (std::holds_alternative<Gray>(steps[index]) && shape.type == Type::u8 && shape.channels == 3) {
    return {{"NPP RGBToGray", [=](const Slot& slot) {
               require(nppiRGBToGray_8u_C3C1R_Ctx(slot.in.row<Npp8u>(0), 3 * size.width,
                                                  slot.out.row<Npp8u>(0), size.width, size, context));
             }}};
  }
  if (is_cut_gradient(index) && shape.type == Type::u8) {
    return {{"NPP GradientVector", [=](const Slot& slot) {
               require(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
                   slot.in.row<Npp8u>(0), size.width, size, {0, 0}, nullptr, 0, nullptr, 0,
                   slot.out.row<Npp16s>(0), s16_pitch, nullptr, 0, size, NPP_MASK_SIZE_3_X_3, nppiNormL2,
                   NPP_BORDER_REPLICATE, context));
             }}};
  }
  if (index == 0 || !is_cut_gradient(index - 1)) return {};
  const auto level = static_cast<Npp16s>(std::get<Threshold>(steps[index]).value.value_or(0));
  return {{"NPP CompareC", [=](const Slot& slot) {
             require(nppiCompareC_16s_C1R_Ctx(slot.in.row<Npp16s>(0), s16_pitch, level,
                                              slot.out.row<Npp8u>(0), size.width, size, NPP_CMP_GREATER,
                                              context));
           }}};
}

}  // namespace halotile::bench
