#include "api/studio.hpp"

#include "base/clock.hpp"

namespace embodiedhead {

Studio::Studio(at::Device device) : lanes_{nn::Lane(device), nn::Lane(device)} {
  const auto run = [this](std::size_t lane, std::span<const Request* const> requests) {
    std::vector<Tensor> motion;
    for (const Request* request : requests) motion.push_back(to_tensor(request->motion));
    return nn::within_memory("this picture", [&] {
      return requests.front()->renderer->draw(at::stack(motion), lanes_.at(lane));
    });
  };
  batcher_ = std::make_unique<Batcher<Request, Tensor>>(
      run, std::vector{&lanes_[0].thread(), &lanes_[1].thread()}, /*callers_help=*/false);
}

Studio::Renderer Studio::open(const head::Appearance& face, const head::Look& look) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(renderers_, [](const auto& entry) { return entry.second.expired(); });
  auto& known = renderers_[{face.identity, look}];
  if (auto renderer = known.lock()) return renderer;

  return nn::within_memory("another conversation", [&] {
    Renderer renderer = face.batch_renderer(look, lanes_[0].device());
    for (const int64_t batch : nn::kBatchSizes) {
      if (batch > renderer->most_frames()) break;
      const Tensor rest = at::zeros({batch, face.layout->size()});
      for (nn::Lane& lane : lanes_) lane.thread().submit([&] { renderer->draw(rest, lane); }).get();
    }
    known = renderer;
    return renderer;
  });
}

std::vector<Tensor> Studio::draw(const Renderer& renderer,
                                 std::span<const std::span<const float>> motion) {
  Batcher<Request, Tensor>::Terms terms{reinterpret_cast<std::uintptr_t>(renderer.get()),
                                        static_cast<std::size_t>(renderer->most_frames()),
                                        std::chrono::steady_clock::now()};
  std::vector<Batcher<Request, Tensor>::Ticket> tickets;
  for (const auto values : motion) {
    tickets.push_back(batcher_->add({renderer, {values.begin(), values.end()}}, terms));
    terms.deadline += kFrameTime;
  }
  batcher_->wake();
  std::vector<Tensor> pictures;
  pictures.reserve(tickets.size());
  for (const auto& ticket : tickets) pictures.push_back(batcher_->wait(ticket));
  return pictures;
}

}  // namespace embodiedhead
