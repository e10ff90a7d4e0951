#include "cli/compare/run_cases.hpp"

#include <chrono>
#include <iterator>

#include "cli/common/job.hpp"
#include "cli/common/messages.hpp"
#include "cli/common/tasks.hpp"
#include "cli/progress.hpp"
#include "lib/frames/shortage.hpp"

namespace halotile::cli::judging {

Results run_cases(const CommandLine& line, const Results& cases, const CaseWork& work) {
  std::vector<Results> each(cases.size());
  Progress progress(cases.size(), !line.has("quiet") && cases.size() > 1);
  for_each_task(cases.size(), threads_of(line), [&](std::size_t i, int threads) {
    const auto start = std::chrono::steady_clock::now();
    try {
      with_typed_shortages([&] { work(i, threads, each[i]); });
    } catch (const std::exception& error) {
      each[i].push_back(cases[i].with(Status::error, message_of(error)));
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    for (Result& result : each[i]) result.seconds = spent.count() / static_cast<double>(each[i].size());
    progress.finish_one();
  });

  Results all;
  for (Results& results : each) std::ranges::move(results, std::back_inserter(all));
  return all;
}

}  // namespace halotile::cli::judging
