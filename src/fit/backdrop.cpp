#include "fit/backdrop.hpp"

#include <opencv2/imgproc.hpp>

#include "base/fail.hpp"
#include "media/image.hpp"

namespace embodiedhead::fit {
namespace {

std::vector<std::uint8_t> bytes_of(const cv::Mat3b& picture) {
  return {picture.datastart, picture.dataend};
}

}  // namespace

std::vector<std::uint8_t> backdrop_from_image(const std::filesystem::path& path, cv::Size size) {
  media::Image image = media::read_image(path);
  if (!image.alpha.empty()) image.rgb.setTo(cv::Scalar::all(255), image.alpha < 128);
  const cv::Size2d whole = image.rgb.size();
  const double scale = std::min(whole.width / size.width, whole.height / size.height);
  const cv::Size part(std::max(1, cvRound(size.width * scale)),
                      std::max(1, cvRound(size.height * scale)));
  cv::Mat3b picture;
  cv::resize(image.rgb({cv::Point(image.rgb.size() - part) / 2, part}), picture, size, 0, 0,
             scale > 1 ? cv::INTER_AREA : cv::INTER_CUBIC);
  return bytes_of(picture);
}

std::vector<std::uint8_t> backdrop_from_setting(const head::Avatar& avatar, cv::Size size) {
  require(avatar.setting.defined(),
          "--background photo needs an avatar made from a photo with a background");
  const cv::Mat3b setting = media::from_jpeg(elements<std::uint8_t>(avatar.setting));
  require(!setting.empty(), "the avatar's setting is damaged");
  const head::View shown = avatar.framed(size.width, size.height);
  const head::View& stored = avatar.setting_view;
  const float per_metre = static_cast<float>(setting.rows) / stored.side;
  const float scale = per_metre * shown.side / static_cast<float>(size.height);
  const auto middle = [](cv::Size of) {
    return cv::Point2f(cv::Point(of.width - 1, of.height - 1)) / 2;
  };
  const cv::Point2f corner =
      middle(setting.size()) - scale * middle(size) +
      per_metre * cv::Point2f(shown.centre_x - stored.centre_x, stored.centre_y - shown.centre_y);
  cv::Mat3b picture;
  cv::warpAffine(setting, picture, cv::Matx23f(scale, 0, corner.x, 0, scale, corner.y), size,
                 cv::INTER_CUBIC | cv::WARP_INVERSE_MAP, cv::BORDER_REFLECT);
  return bytes_of(picture);
}

}  // namespace embodiedhead::fit
