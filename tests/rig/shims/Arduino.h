// All that the library may ask of a board.
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { LOW = 0, INPUT_PULLUP = 2 };
unsigned long micros();
void pinMode(uint8_t pin, uint8_t mode);
int digitalRead(uint8_t pin);

struct Stream {
  int available();
  int read();
  int availableForWrite();
  size_t write(const uint8_t *data, size_t size);
};
