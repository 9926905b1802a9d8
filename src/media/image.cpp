#include "media/image.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <libheif/heif.h>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <array>
#include <cstring>
#include <memory>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "media/decoder.hpp"

namespace embodiedhead::media {
namespace {

namespace fs = std::filesystem;

/// Enough to tell a file's kind. A shorter file is padded with zeros.
std::array<std::uint8_t, 30> start_of(const fs::path& path) {
  std::array<std::uint8_t, 30> start{};
  open_input(path).read(reinterpret_cast<char*>(start.data()), start.size());
  return start;
}

bool is_heif(const fs::path& path) {
  const auto start = start_of(path);
  const heif_brand2 brand = heif_read_main_brand(start.data(), start.size());
  return brand == heif_brand2_heic || brand == heif_brand2_heix || brand == heif_brand2_mif1;
}

/// libheif applies the file's rotation, and joins its tiles.
cv::Mat4b read_heif(const fs::path& path) {
  const auto check = [&](const heif_error& error) {
    if (error.code != heif_error_Ok) bad_file(path, "not a picture: {}", error.message);
  };
  const std::shared_ptr<heif_context> file(heif_context_alloc(), heif_context_free);
  check(heif_context_read_from_file(file.get(), path.c_str(), nullptr));
  heif_image_handle* handle = nullptr;
  check(heif_context_get_primary_image_handle(file.get(), &handle));
  const std::shared_ptr<heif_image_handle> handle_owner(handle, heif_image_handle_release);
  check_pixels(
      std::int64_t{heif_image_handle_get_width(handle)} * heif_image_handle_get_height(handle),
      path);
  heif_image* image = nullptr;
  check(heif_decode_image(handle, &image, heif_colorspace_RGB, heif_chroma_interleaved_RGBA,
                          nullptr));
  const std::shared_ptr<heif_image> image_owner(image, heif_image_release);
  int stride = 0;
  std::uint8_t* pixels = heif_image_get_plane(image, heif_channel_interleaved, &stride);
  return cv::Mat(heif_image_get_height(image, heif_channel_interleaved),
                 heif_image_get_width(image, heif_channel_interleaved), CV_8UC4, pixels, stride)
      .clone();
}

/// The tag numbers the eight ways to store a picture, from 1 for upright.
cv::Mat upright(cv::Mat picture, const std::vector<cv::Mat>& exif) {
  // OpenCV gives the tag's meaning only by applying it, so it is applied to four numbered pixels.
  std::vector<uchar> probe;
  const std::vector<int> kinds(exif.size(), cv::IMAGE_METADATA_EXIF);
  cv::imencodeWithMetadata(".png", cv::Mat1b({2, 2}, {0, 1, 2, 3}), kinds, exif, probe);
  const cv::Mat1b turned = cv::imdecode(probe, cv::IMREAD_GRAYSCALE);
  if (turned(0, 0) % 2 != 0) cv::flip(picture, picture, 1);
  if (turned(0, 0) >= 2) cv::flip(picture, picture, 0);
  if (std::abs(turned(0, 1) - turned(0, 0)) == 2) return picture.t();
  return picture;
}

/// OpenCV cannot be asked for the size first, and makes up the rest of a file that is cut short.
void check_before_opencv(const fs::path& path) {
  const auto start = start_of(path);
  if (std::memcmp(&start[8], "WEBPVP8X", 8) == 0) {  // FFmpeg opens no animated one.
    check_riff_length(path);
    check_pixels(std::int64_t{AV_RL24(&start[24]) + 1} * (AV_RL24(&start[27]) + 1), path);
  } else if (Decoder(path, AVMEDIA_TYPE_VIDEO).next() == nullptr) {
    bad_file(path, "is damaged or cut short");
  }
}

/// As RGB or RGBA, in 8 bits.
cv::Mat read_with_opencv(const fs::path& path) {
  if (!cv::haveImageReader(path.string())) bad_file(path, "not a picture");
  check_before_opencv(path);
  std::string bytes = read_bytes(path);
  std::vector<int> kinds;
  std::vector<cv::Mat> metadata;
  // This is the only mode that keeps alpha, but it ignores the rotation tag.
  cv::Mat stored =
      cv::imdecodeWithMetadata(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()),
                               kinds, metadata, cv::IMREAD_UNCHANGED);
  if (stored.empty()) bad_file(path, "is damaged or cut short");
  std::vector<cv::Mat> exif;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] == cv::IMAGE_METADATA_EXIF) exif.push_back(metadata[i]);
  }
  if (stored.depth() != CV_8U)
    stored.convertTo(stored, CV_8U, stored.depth() == CV_16U ? 1.0 / 257 : 255);
  cv::cvtColor(stored, stored,
               std::array{cv::COLOR_GRAY2RGB, cv::COLOR_BGR2RGB, cv::COLOR_BGRA2RGBA}.at(
                   std::max(stored.channels() - 2, 0)));
  return upright(stored, exif);
}

/// From its header alone. 0 if that is damaged, or past the limit.
std::int64_t jpeg_pixels(std::span<const std::uint8_t> bytes) {
  const auto codec = own(avcodec_alloc_context3(avcodec_find_decoder(AV_CODEC_ID_MJPEG)));
  codec->max_pixels = kMostPixels;
  codec->skip_frame = AVDISCARD_ALL;
  const auto packet = own(av_packet_alloc());
  if (avcodec_open2(codec.get(), nullptr, nullptr) < 0 ||
      av_new_packet(packet.get(), static_cast<int>(bytes.size())) < 0) {
    return 0;
  }
  std::memcpy(packet->data, bytes.data(), bytes.size());
  avcodec_send_packet(codec.get(), packet.get());
  return std::int64_t{codec->width} * codec->height;
}

}  // namespace

bool is_image(const fs::path& path) { return is_heif(path) || cv::haveImageReader(path.string()); }

Image read_image(const fs::path& path) {
  const cv::Mat stored = is_heif(path) ? read_heif(path) : read_with_opencv(path);
  if (stored.channels() == 3) return {stored, {}};
  Image image;
  cv::cvtColor(stored, image.rgb, cv::COLOR_RGBA2RGB);
  cv::extractChannel(stored, image.alpha, 3);
  if (cv::countNonZero(image.alpha < 128) == 0) image.alpha.release();
  return image;
}

std::vector<std::uint8_t> to_jpeg(const cv::Mat3b& rgb) {
  cv::Mat bgr;
  cv::cvtColor(rgb, bgr, cv::COLOR_RGB2BGR);
  std::vector<std::uint8_t> bytes;
  cv::imencode(".jpg", bgr, bytes, {cv::IMWRITE_JPEG_QUALITY, 88});
  return bytes;
}

cv::Mat3b from_jpeg(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < 2 || bytes[0] != 0xFF || bytes[1] != 0xD8 || jpeg_pixels(bytes) == 0)
    return {};
  return cv::imdecode({bytes.data(), static_cast<int>(bytes.size())}, cv::IMREAD_COLOR_RGB);
}

void write_png(const std::filesystem::path& path, const Image& image) {
  cv::Mat stored;
  cv::cvtColor(image.rgb, stored, image.alpha.empty() ? cv::COLOR_RGB2BGR : cv::COLOR_RGB2BGRA);
  if (!image.alpha.empty()) cv::insertChannel(image.alpha, stored, 3);
  std::vector<uchar> bytes;
  cv::imencode(".png", stored, bytes);
  write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace embodiedhead::media
