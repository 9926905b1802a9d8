/* The C header, from C. */
#include <embodiedhead/embodiedhead.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                         \
  if (!(condition)) {                                                             \
    fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, eh_last_error()); \
    exit(1);                                                                      \
  }

enum { kSamples = 12000 };
static int16_t voice[kSamples];

static int cancel(void* calls, const char* task, int64_t done, int64_t total) {
  *(int*)calls += task[0] != '\0' && done <= total;
  return 0;
}

static void failures_are_statuses(void) {
  eh_engine* engine = NULL;
  int calls = 0;
  EXPECT(eh_engine_load(&(eh_engine_options){0}, &engine) == EH_INVALID_ARGUMENT);
  eh_engine_options options = {.size = sizeof options, .model = "no-such-model"};
  EXPECT(eh_engine_load(&options, &engine) == EH_BAD_FILE && engine == NULL);
  EXPECT(strstr(eh_last_error(), "no-such-model") != NULL);
  options = (eh_engine_options){.size = sizeof options, .progress = cancel, .user = &calls};
  EXPECT(eh_engine_load(&options, &engine) == EH_CANCELLED && calls == 1);
  EXPECT(eh_conversation_interrupt(NULL) == EH_INVALID_ARGUMENT);
}

static void a_conversation_speaks(eh_conversation* talk) {
  eh_utterance* reply = NULL;
  EXPECT(eh_conversation_listen(talk, voice, 100, EH_INT16) == EH_OK);
  EXPECT(eh_conversation_speak(talk, &reply) == EH_OK && eh_utterance_id(reply) == 1);
  EXPECT(eh_utterance_push(reply, voice, kSamples, 7) == EH_INVALID_ARGUMENT);
  EXPECT(eh_utterance_push(reply, voice, kSamples, EH_INT16) == EH_OK);
  eh_utterance_end(reply);

  eh_frame frame = {.size = sizeof frame};
  eh_event event = {.size = sizeof event};
  EXPECT(eh_conversation_next_frame(talk, &frame) == EH_OK && frame.state == EH_SPEAKING);
  EXPECT(frame.sound_count == 960 && frame.sound[5] * 32768 == voice[5]);
  EXPECT(frame.picture_size == 64 && frame.channels == 3 && frame.pixels[2] == 235);
  eh_frame_release(&frame);
  EXPECT(eh_conversation_interrupt(talk) == EH_OK);
  EXPECT(eh_conversation_next_frame(talk, &frame) == EH_OK && frame.event_count == 1);
  EXPECT(eh_frame_event(&frame, 0, &event) == EH_OK && event.played_ms == 40 && event.interrupted);
  EXPECT(eh_frame_event(&frame, 1, &event) == EH_INVALID_ARGUMENT);
  eh_frame_release(&frame);
}

static void a_player_plays(eh_player* player) {
  eh_utterance* reply = NULL;
  EXPECT(eh_player_speak(player, &reply) == EH_OK);
  EXPECT(eh_utterance_push(reply, voice, kSamples, EH_INT16) == EH_OK);
  eh_utterance_end(reply);
  eh_event event = {.size = sizeof event};
  long heard = 0;
  for (int found = 0; !found || event.kind != EH_SPEECH_FINISHED;) {
    int16_t block[256];
    EXPECT(eh_player_pull(player, block, 256, EH_INT16) == EH_OK);
    for (int i = 0; i < 256; ++i) {
      if (block[i] != 0) EXPECT(heard < kSamples && block[i] == voice[heard++]);
    }
    EXPECT(eh_player_next_event(player, &event, &found) == EH_OK);
  }
  EXPECT(heard == kSamples && event.played_ms == 500 && !event.interrupted);
  eh_frame frame = {.size = sizeof frame};
  EXPECT(eh_player_picture(player, &frame) == EH_OK && frame.pixels != NULL);
  eh_frame_release(&frame);
}

int main(void) {
  for (int i = 0; i < kSamples; ++i) voice[i] = (int16_t)(i % 200 * 100 - 9999);
  failures_are_statuses();

  eh_engine* engine = NULL;
  eh_conversation* talk = NULL;
  eh_player* player = NULL;
  eh_conversation_options options = {.size = sizeof options};
  EXPECT(eh_engine_load(NULL, &engine) == EH_OK);
  EXPECT(strcmp(eh_engine_motion_name(engine, 17), "jawOpen") == 0);
  EXPECT(eh_conversation_defaults(&options) == EH_OK);
  options.picture_size = 64;
  options.speak_rate = 24000;
  EXPECT(eh_conversation_start(engine, &options, &talk) == EH_OK);
  EXPECT(eh_player_start(engine, &options, &player) == EH_OK);
  eh_engine_free(engine);

  a_conversation_speaks(talk);
  a_player_plays(player);
  eh_conversation_free(talk);
  eh_player_free(player);
  return 0;
}
