#include "cli/compare/settle.hpp"

#include <fmt/core.h>

#include "cli/common/tasks.hpp"
#include "halotile/error.hpp"
#include "lib/compare/golden_file.hpp"

namespace halotile::cli::judging {
namespace {

/// None if the file is missing.
Pages read_golden(const Golden& golden) {
  Pages pages;
  if (!std::filesystem::exists(golden.path)) return pages;
  try {
    Reader reader(golden.path, {.max_pixels = golden.max_pixels});
    comparing::check_golden_content(golden.path, reader.info().format);
    do {
      pages.push_back(reader.read());
    } while (reader.next());
  } catch (const FileError& error) {
    // It may be no damaged golden image at all, but a kernel or someone's notes.
    if (golden.update)
      throw FileError(fmt::format("{}. --update writes it only once it is deleted", error.what()));
    throw;
  }
  return pages;
}

void write_golden(const Golden& golden, const Pages& pages, int threads) {
  make_folder(golden.path.parent_path());
  Writer writer(golden.path, static_cast<int>(pages.size()));
  for (const Frame& page : pages) {
    writer.begin(page.shape(), {.metadata = golden.metadata, .threads = threads});
    writer.write_rows(page);
  }
  writer.commit();
}

const Frame* page_of(const Pages& pages, std::size_t index) {
  return index < pages.size() ? &pages[index] : nullptr;
}

}  // namespace

Results settle(const Result& base, const Golden& golden, const std::vector<Rendering>& renderings,
               Reports& reports, int threads) {
  const Pages old = read_golden(golden);
  const Rendering& first = renderings.front();
  for (const Frame& page : first.pages) {
    comparing::check_golden_holds(golden.path, page.shape());
    check_fits(comparing::golden_format(golden.path), page.shape(), static_cast<int>(first.pages.size()));
  }
  const auto all_match = [&](const Pages& expected) {
    return std::ranges::all_of(renderings, [&](const Rendering& rendering) {
      return std::ranges::equal(expected, rendering.pages, [&](const Frame& wanted, const Frame& made) {
        return compare(wanted, made, golden.tolerance, {.threads = threads}).passed();
      });
    });
  };

  Results results;
  const auto judge = [&](Result start, const Pages& expected, const Rendering& rendering) {
    const std::size_t count = std::max(expected.size(), rendering.pages.size());
    start.device = rendering.device;
    for (std::size_t i = 0; i < count; ++i) {
      Result result = start;
      result.page = count == 1 ? 0 : static_cast<int>(i) + 1;
      if (result.status == Status::passed && i >= std::min(expected.size(), rendering.pages.size())) {
        result = expected.empty()
                     ? result.with(Status::missing, "there is no golden image. --update writes it")
                     : unmatched_page(result, expected.size(), rendering.pages.size());
      }
      results.push_back(reports.judge(result, page_of(expected, i), page_of(rendering.pages, i),
                                      golden.tolerance, threads));
    }
  };

  if (!golden.update || all_match(old)) {
    for (const Rendering& rendering : renderings) judge(base, old, rendering);
    return results;
  }
  const bool agreed = all_match(first.pages);
  if (agreed) write_golden(golden, first.pages, threads);
  const char* refusal = renderings.size() > 1 ? "not updated, since the devices disagree"
                                              : "not updated, since no image would meet the case's rules";
  judge(agreed ? base.with(Status::updated, old.empty() ? "it is new" : "")
               : base.with(Status::differs, refusal),
        old, first);
  Result beside_first = base;
  beside_first.expected = "the result on " + first.device;
  for (const Rendering& other : std::span(renderings).subspan(1)) judge(beside_first, first.pages, other);
  return results;
}

}  // namespace halotile::cli::judging
