#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace embodiedhead {

enum class ErrorKind : std::uint8_t {
  invalid_argument,  ///< An option or a call that makes no sense.
  bad_file,          ///< A file that is missing, damaged or of the wrong kind.
  io,                ///< Output that could not be written.
  download,          ///< The speech encoder could not be fetched.
  limit,             ///< Input past a stated limit.
  cancelled,         ///< The caller's progress callback asked to stop.
};

/// What the library throws. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace embodiedhead
