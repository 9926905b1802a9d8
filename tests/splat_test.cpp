#include <hwy/targets.h>

#include "api/device.hpp"
#include "base/random.hpp"
#include "head/grid_rasteriser.hpp"
#include "head/look.hpp"
#include "splat/rasteriser.hpp"
#include "splat/reference.hpp"
#include "support.hpp"

using namespace embodiedhead;

namespace {

/// Its edges are the x and y axes, so a Gaussian's coordinates are the camera's.
constexpr std::array<float, 9> kUnitTriangle{0, 1, 0, 0, 0, 1, 0, 0, 0};

void add(splat::Gaussians& g, std::array<float, 3> centre, std::array<float, 9> axes,
         std::array<float, 3> colour, float opacity) {
  g.triangles = {{0, 1, 2}};
  g.triangle.push_back(0);
  for (int k = 0; k < 3; ++k) g.centre.at(k).push_back(centre.at(k));
  for (int k = 0; k < 9; ++k) g.axes.at(k).push_back(axes.at(k));
  for (int k = 0; k < 3; ++k) g.colour.at(k).push_back(colour.at(k));
  g.opacity.push_back(opacity);
}

/// Gaussians of every size and slant, some off the screen or behind the camera.
splat::Gaussians cloud(Random& random) {
  splat::Gaussians g;
  for (int i = 0; i < 1503; ++i) {
    std::array<float, 9> axes{};
    const float size = random.chance(0.02) ? 0.2F : 0.02F;
    for (float& value : axes) value = size * random.normal();
    add(g, {random.uniform(-2, 2), random.uniform(-2, 2), random.uniform(-0.5, 4)}, axes,
        {random.uniform(), random.uniform(), random.uniform()}, random.uniform());
  }
  return g;
}

/// The unit triangle, turned and shifted a little more in each frame, and in the last out of sight.
Tensor moving_triangle(int frames) {
  Tensor vertices = to_tensor(kUnitTriangle).view({3, 3}).repeat({frames, 1, 1});
  for (int frame = 1; frame < frames; ++frame) vertices[frame] += 0.2 * frame * at::eye(3);
  vertices[-1][2] -= 10;
  return vertices;
}

double decibels(const Tensor& bytes, const Tensor& others) {
  const Tensor error = (bytes.cpu().to(at::kDouble) - others.cpu()).square().mean();
  return 10 * std::log10(255 * 255 / error.item<double>());
}

}  // namespace

TEST_CASE("One Gaussian has the published profile", "[splat]") {
  splat::Gaussians g;
  add(g, {0, 0, 2}, {0.06, 0, 0, 0, 0.03}, {1, 0.5, 0}, 0.8);
  std::vector<std::uint8_t> pixels(std::size_t{33} * 33 * 3);
  Workers none(0);
  splat::Rasteriser(g, {33, 33, 100}).draw(kUnitTriangle, splat::Picture{pixels}, none);
  for (const auto& [dx, dy] : {std::pair{0, 0}, {3, 0}, {0, -2}, {-5, 1}, {16, 16}}) {
    // Standard deviations of 3 and 1.5 pixels, and 0.3 more variance.
    const double alpha = 0.8 * std::exp(-(dx * dx / 9.3 + dy * dy / 2.55) / 2);
    CHECK(std::abs(pixels[3 * ((16 + dy) * 33 + 16 + dx)] - 255 * alpha) < 0.6);
  }
}

TEST_CASE("The nearer Gaussian covers the farther, unless they are layered", "[splat]") {
  splat::Gaussians g{.layered = GENERATE(false, true)};
  add(g, {0, 0, 3}, {1, 0, 0, 0, 1}, {1, 0, 0}, 1);
  add(g, {0, 0, 2}, {1, 0, 0, 0, 1}, {0, 0, 1}, 1);
  std::vector<std::uint8_t> pixel(3);
  Workers none(0);
  splat::Rasteriser(g, {1, 1, 10}).draw(kUnitTriangle, splat::Picture{pixel}, none);
  CHECK(pixel[g.layered ? 0 : 2] == 252);
  CHECK(pixel[g.layered ? 2 : 0] == 3);
}

TEST_CASE("Thirty-two channels blend as the scalar oracle's shares say", "[splat]") {
  const splat::Camera camera{75, 41, 60};
  const std::size_t pixels = std::size_t{75} * 41;
  Random random{3};
  splat::Gaussians g = cloud(random);
  g.colour.resize(splat::kFeatures);
  for (auto& channel : g.colour) channel = random.normals(g.size());
  std::vector<float> expected((splat::kFeatures + 1) * pixels);
  splat::for_each_share(g, kUnitTriangle, camera, [&](int pixel, int gaussian, float weight) {
    for (std::size_t k = 0; k <= splat::kFeatures; ++k) {
      expected[k * pixels + pixel] += weight * (k < splat::kFeatures ? g.colour[k][gaussian] : 1);
    }
  });
  std::vector<float> drawn(expected.size());
  Workers workers(1);
  splat::Rasteriser(g, camera).draw(kUnitTriangle, splat::Planes{drawn}, workers);
  double error = 0;
  for (std::size_t i = 0; i < drawn.size(); ++i) error += std::pow(drawn[i] - expected[i], 2);
  CHECK(std::sqrt(error / static_cast<double>(drawn.size())) < 1e-3);
}

TEST_CASE("Every vector target is within 50 dB of the scalar oracle", "[splat]") {
  const auto camera = GENERATE(splat::Camera{128, 96, 90}, splat::Camera{131, 37, 70});
  const int channels = GENERATE(3, 4);
  Random random{static_cast<std::uint64_t>(channels)};
  const splat::Gaussians g = cloud(random);
  std::vector<std::uint8_t> expected(static_cast<std::size_t>(camera.width) * camera.height *
                                     channels);
  auto drawn = expected;
  const std::array<float, 4> background{0.2, 0.9, 0.4, channels == 4 ? 0.5F : 1};
  const splat::Finish finish{channels == 4 ? splat::Format::rgba : splat::Format::rgb, background};
  splat::draw_reference(g, kUnitTriangle, camera, {expected, finish});

  Workers workers(2);
  splat::Rasteriser rasteriser(g, camera);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::ranges::fill(drawn, 0);
    rasteriser.draw(kUnitTriangle, {drawn, finish}, workers);
    hwy::SetSupportedTargetsForTest(0);
    double error = 1e-9;
    for (std::size_t i = 0; i < drawn.size(); ++i) error += std::pow(drawn[i] - expected[i], 2);
    INFO(hwy::TargetName(target));
    CHECK(10 * std::log10(255 * 255 * static_cast<double>(drawn.size()) / error) > 50);
  }
}

TEST_CASE("YUV has BT.709's published levels", "[splat]") {
  const auto [colour, levels] =
      GENERATE(table<std::array<float, 4>, std::array<int, 3>>({{{1, 1, 1, 1}, {235, 128, 128}},
                                                                {{1, 0, 0, 1}, {63, 102, 240}},
                                                                {{0, 1, 0, 1}, {173, 42, 26}},
                                                                {{0, 0, 1, 1}, {32, 240, 118}}}));
  splat::Gaussians g;
  add(g, {0, 0, -1}, {}, {}, 1);
  std::vector<std::uint8_t> pixels(6);
  Workers none(0);
  splat::Rasteriser(g, {2, 2, 1})
      .draw(kUnitTriangle, {pixels, {splat::Format::yuv420, colour}}, none);
  CHECK(std::array<int, 3>{pixels[3], pixels[4], pixels[5]} == levels);
}

TEST_CASE("The GPU's kernels are within 50 dB of the CPU's, in batches", "[splat][kernels]") {
  using enum splat::Format;
  const auto camera = GENERATE(splat::Camera{128, 96, 90}, splat::Camera{134, 38, 70},
                               splat::Camera{250, 70, 20});  // The last has empty tiles.
  const auto format = GENERATE(rgb, rgba, yuv420);
  const splat::Finish finish{format, {0.2, 0.9, 0.4, format == rgba ? 0.5F : 1}};
  Random random{static_cast<std::uint64_t>(camera.width)};
  splat::Gaussians g = cloud(random);
  g.layered = GENERATE(false, true);
  const Tensor vertices = moving_triangle(4);
  const Tensor drawn = head::finish_frames(
      head::GridRasteriser(head::pack(g), camera, tests::device()).draw(vertices).planes, finish);

  Workers none(0);
  splat::Rasteriser rasteriser(g, camera);
  const Tensor expected = at::empty(drawn.size(1), at::kByte);
  for (int frame = 0; frame < 4; ++frame) {
    rasteriser.draw(elements(vertices[frame]), {elements<std::uint8_t>(expected), finish}, none);
    CHECK(decibels(drawn[frame], expected) > 50);
  }
}

TEST_CASE("The GPU's kernels blend thirty-two channels as the CPU's do", "[splat][kernels]") {
  const splat::Camera camera{75, 41, 60};
  Random random{4};
  splat::Gaussians g = cloud(random);
  g.colour.resize(splat::kFeatures);
  for (auto& channel : g.colour) channel = random.normals(g.size());
  const Tensor vertices = moving_triangle(3);
  const Tensor drawn =
      head::GridRasteriser(head::pack(g), camera, tests::device()).draw(vertices).planes;
  const Tensor expected = at::empty({33, 41, 75});
  Workers none(0);
  splat::Rasteriser(g, camera).draw(elements(vertices[1]), splat::Planes{elements(expected)}, none);
  CHECK(decibels(255 * drawn[1], 255 * expected) > 50);
}

TEST_CASE("An overflow of the sort buffer is reported, and drawing again mends it",
          "[splat][kernels]") {
  Random random{5};
  const head::GridRasteriser rasteriser(head::pack(cloud(random)), {640, 512, 600},
                                        tests::device());
  const Tensor vertices = moving_triangle(2).slice(0, 0, 1);
  const auto cramped = rasteriser.draw(vertices, 100);
  const auto needed = cramped.needed.item<int64_t>();
  REQUIRE(needed > rasteriser.likely_room());
  const Tensor roomy = rasteriser.draw(vertices, 2 * needed).planes;
  CHECK(cramped.planes.isfinite().all().item<bool>());
  CHECK_FALSE(cramped.planes.equal(roomy));
  CHECK(rasteriser.draw(vertices, needed).planes.equal(roomy));
  CHECK(rasteriser.draw(vertices).planes.equal(roomy));
}

TEST_CASE("The shipped face passes the test that a GPU must pass", "[splat]") {
  CHECK_NOTHROW(check_drawing(tests::device()));
  CHECK(choose_device(tests::device().str()).description.card.empty() == tests::device().is_cpu());
  CHECK_THROWS_WITH(choose_device("cuda:99"), tests::ContainsSubstring("cuda:99: "));
  const Device chosen = choose_device("auto").description;
  CHECK(chosen.why_not_gpu.empty() == (chosen.name != "cpu"));
}
