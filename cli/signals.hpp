#pragma once

namespace halotile::cli {

/// From now on, an interrupt or a request to terminate removes unfinished outputs before it ends the
/// program. Call it before any thread is started.
void clean_up_on_signals();

}  // namespace halotile::cli
