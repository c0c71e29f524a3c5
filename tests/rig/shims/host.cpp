// The library on this computer, as a board whose clock, counts and contacts a test sets.
#include <string.h>

#include "GkadpRig.h"

struct Board {
  uint32_t micros, angle, position;
  int32_t emergency_stop, limit_switch, room, motor;
};

static Board *board;
static gkadp::Rig rig;
static Stream port;
static const uint8_t *input, *inputEnd;
static uint8_t *output;

unsigned long micros() { return board->micros; }
void pinMode(uint8_t, uint8_t) {}
int digitalRead(uint8_t pin) { return pin ? board->limit_switch : board->emergency_stop; }
int Stream::available() { return inputEnd - input; }
int Stream::read() { return *input++; }
int Stream::availableForWrite() { return board->room; }
size_t Stream::write(const uint8_t *data, size_t size) {
  memcpy(output, data, size);
  output += size;
  return size;
}

static gkadp::Counts readCounts() {
  gkadp::Counts counts;
  counts.angle = board->angle;
  counts.position = board->position;
  return counts;
}

static void setMotor(int16_t drive) { board->motor = drive; }

extern "C" int host_begin(Board *state, int driveLimit, int counterBits, uint8_t *out) {
  gkadp::Options options;
  options.driveLimit = driveLimit;
  options.counterBits = counterBits;
  options.emergencyStopPin = 0;
  options.limitSwitchPin = 1;
  board = state;
  output = out;
  rig = gkadp::Rig();
  rig.begin(port, readCounts, setMotor, options);
  return output - out;
}

extern "C" int host_poll(const uint8_t *in, int size, uint8_t *out) {
  input = in;
  inputEnd = in + size;
  output = out;
  do rig.poll();
  while (input < inputEnd);
  return output - out;
}

extern "C" int host_count_frames(const uint8_t *in, int size) {
  gkadp::FrameReader reader;
  int frames = 0;
  while (size--) frames += reader.feed(*in++) > 0;
  return frames;
}
