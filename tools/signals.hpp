#pragma once

namespace embodiedhead::tools {

/// Turns the first Ctrl-C, SIGTERM or SIGHUP into a request, so that unfinished files get removed.
void catch_stop_signals();
bool stop_requested();
void throw_if_stop_requested();

}  // namespace embodiedhead::tools
