// One small picture for each step of the registry, and the page that shows them.
#include <fmt/core.h>

#include "halotile/pipeline.hpp"
#include "halotile/registry.hpp"
#include "images/pictures.hpp"

namespace halotile::pictures {
namespace {

constexpr int kColumns = 4;
constexpr RunOptions kOnCpu{.device = Device::cpu()};

std::string file_of(std::string_view name) { return fmt::format("gallery/{}.jpg", name); }

std::string cell_of(const FilterInfo& step) {
  const std::string& argument = step.examples.front();
  const char* const quote = argument.contains(' ') ? "'" : "";
  return fmt::format("[![{0}]({1})](filters.md#{0})<br>`--{0}{2}{3}{4}{3}`", step.name, file_of(step.name),
                     argument.empty() ? "" : " ", quote, argument);
}

}  // namespace

std::vector<ImageFile> gallery() {
  Frame input = Pipeline{Resize{.percent = 30}}(card(), kOnCpu);
  const Pipeline made_visible{Convert{.abs = true}, Normalize{}};
  std::vector<ImageFile> all;
  for (const FilterInfo& step : filters()) {
    Frame result = Pipeline{parse_step(step.name, step.examples.front())}(input, kOnCpu);
    if (result.shape().type != Type::u8) result = made_visible(result, kOnCpu);
    all.push_back({"docs/" + file_of(step.name), std::move(result)});
  }
  all.push_back({"docs/" + file_of("input"), std::move(input)});
  return all;
}

std::string gallery_page() {
  std::string page = fmt::format(
      "# Gallery\n\n"
      "The first example of each step in [filters.md](filters.md), on this picture. A signed or float result "
      "is shown as its\n"
      "absolute value, stretched to white. From the repository's root, `halotile-draw-images` makes this "
      "page and its pictures.\n\n"
      "![The input]({})\n\n| | | | |\n|---|---|---|---|",
      file_of("input"));
  for (std::size_t i = 0; i < filters().size(); ++i)
    page += fmt::format("{} {} |", i % kColumns == 0 ? "\n|" : "", cell_of(filters()[i]));
  return page + '\n';
}

}  // namespace halotile::pictures
