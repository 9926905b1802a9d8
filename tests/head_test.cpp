#include <Eigen/Geometry>

#include "api/resources.hpp"
#include "base/random.hpp"
#include "head/arkit.hpp"
#include "head/avatar.hpp"
#include "motion/coding.hpp"
#include "nn/safetensors.hpp"
#include "support.hpp"

using namespace embodiedhead;
using namespace embodiedhead::tests;

TEST_CASE("Skinning agrees with a chain of Eigen transforms", "[head]") {
  at::manual_seed(1);
  const head::Rig rig{.rest = at::randn({3, 5}),
                      .shapes = at::randn({2, 3, 5}),
                      .joints = at::randn({3, 3}),
                      .skin = at::rand({3, 5}).softmax(0),
                      .rotations = at::randn({4, 3, 3}) / 2,
                      .translations = at::randn({4, 3, 3}),
                      .parents = {-1, 0, 1}};
  const Tensor motion = at::cat({at::randn({2, 4}), at::zeros({1, 4})});
  const Tensor posed = rig.pose(motion);
  const auto vector = [](const Tensor& t) -> Eigen::Vector3f {
    return Eigen::Vector3f::Map(t.contiguous().data_ptr<float>());
  };
  for (int frame = 0; frame < 3; ++frame) {
    const Tensor values = motion[frame].view({4, 1, 1});
    const Tensor shaped = rig.rest + (values.slice(0, 0, 2) * rig.shapes).sum(0);
    for (int v = 0; v < 5; ++v) {
      Eigen::Affine3f chain = Eigen::Affine3f::Identity();
      Eigen::Vector3f expected = Eigen::Vector3f::Zero();
      for (int j = 0; j < 3; ++j) {
        const Eigen::Vector3f turn = vector((values * rig.rotations).sum(0)[j]);
        chain.translate(vector((values * rig.translations).sum(0)[j] + rig.joints[j]))
            .rotate(Eigen::AngleAxisf(turn.norm(), turn.normalized()))
            .translate(-vector(rig.joints[j]));
        expected += rig.skin[j][v].item<float>() * (chain * vector(shaped.select(1, v)));
      }
      CHECK((vector(posed[frame].select(1, v)) - expected).norm() < 1e-4F);
    }
  }
}

TEST_CASE("The layouts have the published sizes and order", "[head]") {
  const auto& arkit = head::find_layout("arkit");
  CHECK(arkit.index("jawOpen") == 17);
  CHECK(arkit.index("browDownLeft") == arkit.start("brows"));
  CHECK(arkit.index("tongueOut") == 51);
  CHECK(arkit.index("headPitch") == arkit.start("rotation"));
  CHECK(head::find_layout("flame").size() == 115);
}

TEST_CASE("The eyes hold their gaze while the head turns", "[head]") {
  using enum head::arkit::Value;
  head::arkit::Pose pose{};
  pose[headYaw] = head::arkit::kFullLook / 2;  // To the subject's left.
  pose[mouthClose] = 0.4;
  pose[jawOpen] = 0.1;
  head::arkit::settle(pose);
  CHECK(pose[eyeLookInLeft] == 0.5F);
  CHECK(pose[eyeLookOutRight] == 0.5F);
  CHECK(pose[eyeLookOutLeft] == 0);
  CHECK(pose[mouthClose] == pose[jawOpen]);
}

TEST_CASE("Codes decode to the motion that they encode", "[head]") {
  const auto& layout = head::find_layout("arkit");
  const motion::Coding coding(layout, {{{"headYaw"}, 0.01F, 0.94F}, {{"jawOpen"}, 0.25F}});
  const auto motion = Random{1}.normals(std::size_t{50} * layout.size());
  const auto codes = coding.encode(motion);
  std::vector<float> frame(layout.size());
  for (std::size_t i = 0; i < 50; ++i) {
    coding.advance(std::span(codes).subspan(2 * i, 2), frame);
    for (const int value : {head::arkit::headYaw, head::arkit::jawOpen}) {
      CHECK(std::abs(frame[value] - motion[i * layout.size() + value]) < 1e-4F);
    }
  }
}

TEST_CASE("An avatar survives being saved, and a damaged one is refused by name", "[head]") {
  const Scratch scratch;
  const auto path = scratch.path / "avatar.safetensors";
  head::Avatar avatar = head::read_avatar(find_resource("default/avatar.safetensors"));
  head::write_avatar(path, avatar);
  CHECK(head::read_avatar(path).gaussians.colour == avatar.gaussians.colour);
  CHECK(head::read_avatar(path).rig.shapes.equal(avatar.rig.shapes));

  SECTION("an index out of range") {
    avatar.gaussians.triangle.back() = static_cast<int>(avatar.gaussians.triangles.size());
    head::write_avatar(path, avatar);
    CHECK_THROWS_WITH(Avatar::load(path), ContainsSubstring("triangle has an index out of range"));
  }
  SECTION("cut short") {
    std::filesystem::resize_file(path, 100000);
    CHECK_THROWS_WITH(Avatar::load(path), ContainsSubstring("cut short"));
  }
  SECTION("from a newer version") {
    nn::write_safetensors(path, {}, {{"embodiedhead_avatar", "2"}});
    CHECK_THROWS_WITH(Avatar::load(path), ContainsSubstring("newer"));
  }
  SECTION("of another layout than the model's") {
    avatar.layout = &head::find_layout("flame");
    CHECK_THROWS_WITH(
        stand_in_engine().start({.avatar = Avatar(std::make_shared<head::Avatar>(avatar))}),
        ContainsSubstring("\"arkit\"") && ContainsSubstring("\"flame\""));
  }
}
