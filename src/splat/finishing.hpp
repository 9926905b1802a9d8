#pragma once

#include "splat/colour.hpp"
#include "splat/gaussians.hpp"

namespace embodiedhead::splat {

/// A GPU job that turns planes of red, green, blue and alpha into pictures.
struct FinishFrames {
  const float* planes;  ///< [frames, 4, height, width]
  int frames;
  Camera camera;
  Finish finish;
  std::uint8_t* pixels;

  template <typename Grid>
  void run(const Grid& grid) const {
    grid.each(frames * area(), *this);
  }

  EMBODIEDHEAD_PORTABLE void operator()(std::int64_t index) const {
    const std::int64_t frame = index / area();
    const auto place = static_cast<int>(index % area());
    const auto colour = [&](int offset) {
      const float* p = planes + 4 * frame * area() + place + offset;
      return over({p[0], p[area()], p[2 * area()], p[3 * area()]},
                  finish.backdrop == nullptr ? finish.background
                                             : opaque(finish.backdrop + 3 * (place + offset)));
    };
    if (finish.format == Format::rgb) store<3>(colour(0), pixels + 3 * index);
    if (finish.format == Format::rgba) store<4>(colour(0), pixels + 4 * index);
    if (finish.format != Format::yuv420) return;

    std::uint8_t* y_plane = pixels + frame * area() * 3 / 2;
    y_plane[place] = y_of(colour(0));
    const int x = place % camera.width;
    const int y = place / camera.width;
    if (x % 2 != 0 || y % 2 != 0) return;
    const Rgba square = mean(colour(0), colour(1), colour(camera.width), colour(camera.width + 1));
    std::uint8_t* u = y_plane + area() + (y / 2 * camera.width + x) / 2;
    u[0] = u_of(square);
    u[area() / 4] = v_of(square);
  }

  [[nodiscard]] EMBODIEDHEAD_PORTABLE std::int64_t area() const {
    return std::int64_t{camera.width} * camera.height;
  }
};

}  // namespace embodiedhead::splat
