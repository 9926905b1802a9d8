#include "server/uploads.hpp"

#include <sys/resource.h>
#include <unistd.h>
#include <boost/algorithm/string/replace.hpp>

#include <cstdlib>
#include <thread>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "base/files.hpp"
#include "media/film.hpp"
#include "media/image.hpp"
#include "server/limits.hpp"

namespace embodiedhead::server {
namespace {

namespace fs = std::filesystem;

void check_length(const Upload& sound, double seconds) {
  if (seconds <= kMostSpeechSeconds) return;
  fail(ErrorKind::limit, "{}: is longer than {} s", sound.file().string(), kMostSpeechSeconds);
}

/// For the rest of this thread's life.
void give_way_to_frames() {
#ifdef __linux__
  setpriority(PRIO_PROCESS, gettid(), 10);
#endif
}

}  // namespace

Upload::Upload() {
  std::string name = fs::temp_directory_path() / "embodiedhead-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail(ErrorKind::io, "cannot make a temporary folder");
  folder_ = name;
}

Upload::~Upload() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Upload::explain(const std::exception& error, std::string_view name) const {
  const std::string message = error.what();
  return boost::replace_first_copy(message.substr(0, message.find('\n')), file().string(), name);
}

fs::path render(House& house, const Upload& sound, const std::function<bool()>& wanted) {
  media::RecordedTalk talk({.speak = sound.file()});
  check_length(sound, talk.seconds());
  media::VideoOptions video = house.cast.video;
  video.rate = talk.rate();
  video.channels = talk.channels();
  auto path = sound.file().replace_filename(video.transparent ? "video.webm" : "video.mp4");
  media::Film film(path, video);
  ConversationOptions options = house.cast.options;
  options.windows = Windows::growing;  // Whole ones would move the speech in time.
  auto due = Clock::now();
  media::perform(talk, house.cast.engine, options, &film, [&](const Frame& frame) {
    check_length(sound, frame.seconds());  // A file's own estimate may be wrong.
    if (Clock::now() > house.deadline()) fail(ErrorKind::cancelled, "the server has stopped");
    if (!wanted()) fail(ErrorKind::cancelled, "the client has hung up");
    // Beside live heads it goes at their pace, and so costs no more than its seats.
    if (house.metrics.conversations.Value() > 0) std::this_thread::sleep_until(due);
    due = Clock::now() + kFrameTime;
  });
  return path;
}

Conversation face_from_photo(const Cast& cast, std::string_view photo) {
  give_way_to_frames();
  const Upload upload;
  try {
    write_file(upload.file(), photo);
    if (!media::is_image(upload.file())) bad_file(upload.file(), "not a picture");
    return cast.engine.start(cast.options_for_photo(upload.file()));
  } catch (const std::exception& error) {
    throw Error(ErrorKind::bad_file, upload.explain(error, "the photo"));
  }
}

}  // namespace embodiedhead::server
