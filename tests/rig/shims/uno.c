// An emulated Uno with two quadrature encoders on its pins, for ctypes.
#include <simavr/avr_extint.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdlib.h>
#include <string.h>

enum { CYCLES_PER_US = 16, QUEUE = 1 << 16 };
enum { DDRB = 0x24, PINC = 0x26, PIND = 0x29, TCCR1A = 0x80, ICR1 = 0x86, OCR1A = 0x88, OCR1B = 0x8A };

typedef struct {
  avr_t *avr;
  avr_cycle_count_t until;
  int64_t counts[2];  // pole, cart
  uint8_t contacts;   // levels of D6 and D7
  int uart_full;
  uint8_t in[QUEUE], out[QUEUE];
  uint16_t in_head, in_tail, out_size;
} Uno;

static void never_wait(avr_t *avr, avr_cycle_count_t cycles) {}
static avr_cycle_count_t wake(avr_t *avr, avr_cycle_count_t when, void *uno) { return 0; }
static void on_full(avr_irq_t *irq, uint32_t value, void *uno) { ((Uno *)uno)->uart_full = 1; }
static void on_room(avr_irq_t *irq, uint32_t value, void *uno) { ((Uno *)uno)->uart_full = 0; }
static void on_byte(avr_irq_t *irq, uint32_t value, void *param) {
  Uno *uno = param;
  uno->out[uno->out_size++] = value;
}

static avr_irq_t *uart(Uno *uno, int line) {
  return avr_io_getirq(uno->avr, AVR_IOCTL_UART_GETIRQ('0'), line);
}

// Levels are declared external, or the chip's pull-ups would overwrite them.
static void drive_port(Uno *uno, char name, int address, uint8_t mask, uint8_t levels) {
  avr_ioport_external_t external = {.name = name, .mask = mask, .value = levels};
  avr_ioctl(uno->avr, AVR_IOCTL_IOPORT_SET_EXTERNAL(name), &external);
  const uint8_t changed = (uno->avr->data[address] ^ levels) & mask;
  for (int pin = 0; pin < 8; pin++)
    if (changed >> pin & 1)
      avr_raise_irq(avr_io_getirq(uno->avr, AVR_IOCTL_IOPORT_GETIRQ(name), pin), levels >> pin & 1);
  uno->avr->data[address] = (uno->avr->data[address] & ~mask) | levels;  // a reset clears it
}

static void drive_pins(Uno *uno) {
  static const uint8_t gray[] = {0, 1, 3, 2};
  drive_port(uno, 'D', PIND, 0xCC, gray[uno->counts[0] & 3] << 2 | uno->contacts << 6);
  drive_port(uno, 'C', PINC, 0x03, gray[uno->counts[1] & 3]);
}

static void run_to(Uno *uno, avr_cycle_count_t cycle) {
  avr_t *avr = uno->avr;
  if (cycle > avr->cycle) avr_cycle_timer_register(avr, cycle - avr->cycle, wake, uno);
  while (avr->cycle < cycle) {
    if (avr->state != cpu_Running && avr->state != cpu_Sleeping) abort();
    while (uno->in_head != uno->in_tail && !uno->uart_full)
      avr_raise_irq(uart(uno, UART_IRQ_INPUT), uno->in[uno->in_head++]);
    avr_run(avr);
  }
}

// Resets the chip, as opening the port does.
void uno_reset(Uno *uno) {
  avr_reset(uno->avr);
  uint32_t flags = 0;  // no echo on stdout, no sleeping while the UART is polled
  avr_ioctl(uno->avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
  avr_extint_set_strict_lvl_trig(uno->avr, 0, 0);
  avr_extint_set_strict_lvl_trig(uno->avr, 1, 0);
  uno->until = uno->avr->cycle;
  uno->in_head = uno->in_tail = uno->uart_full = 0;
  drive_pins(uno);
}

Uno *uno_new(const uint8_t *flash, int size, int64_t pole, int64_t cart) {
  Uno *uno = calloc(1, sizeof *uno);
  uno->avr = avr_make_mcu_by_name("atmega328p");
  avr_init(uno->avr);
  uno->avr->frequency = CYCLES_PER_US * 1000000;
  uno->avr->sleep = never_wait;
  avr_loadcode(uno->avr, (uint8_t *)flash, size, 0);
  avr_irq_register_notify(uart(uno, UART_IRQ_OUTPUT), on_byte, uno);
  avr_irq_register_notify(uart(uno, UART_IRQ_OUT_XOFF), on_full, uno);
  avr_irq_register_notify(uart(uno, UART_IRQ_OUT_XON), on_room, uno);
  uno->counts[0] = pole;
  uno->counts[1] = cart;
  uno_reset(uno);
  return uno;
}

// Runs while the encoders move to new counts, with their edges evenly spaced.
void uno_run(Uno *uno, int micros, int64_t pole, int64_t cart, int contacts) {
  const int64_t goal[] = {pole, cart}, span = (int64_t)micros * CYCLES_PER_US;
  const int64_t edges[] = {llabs(pole - uno->counts[0]), llabs(cart - uno->counts[1])};
  int64_t done[] = {0, 0};
  uno->contacts = contacts;
  drive_pins(uno);
  for (;;) {
    int64_t at[2];
    for (int i = 0; i < 2; i++)
      at[i] = done[i] < edges[i] ? span * (2 * done[i] + 1) / (2 * edges[i]) : span;
    const int next = at[1] < at[0];
    run_to(uno, uno->until + at[next]);
    if (at[next] == span) break;
    done[next]++;
    uno->counts[next] += goal[next] > uno->counts[next] ? 1 : -1;
    drive_pins(uno);
  }
  uno->until += span;
}

// Moves the pole's encoder two steps at once, as a missed edge looks.
void uno_skip_edge(Uno *uno) {
  uno->counts[0] += 2;
  drive_pins(uno);
}

void uno_write(Uno *uno, const uint8_t *data, int size) {
  while (size--) uno->in[uno->in_tail++] = *data++;
}

int uno_read(Uno *uno, uint8_t *data) {
  const int size = uno->out_size;
  memcpy(data, uno->out, size);
  uno->out_size = 0;
  return size;
}

int uno_register(Uno *uno, int address) {
  return uno->avr->data[address] | uno->avr->data[address + 1] << 8;
}

// The mean voltage across the motor, from -1 to 1. simavr's PWM pins are wrong in this mode.
double uno_motor(Uno *uno) {
  const uint8_t *data = uno->avr->data;
  if ((data[DDRB] & 0x06) != 0x06 || (data[TCCR1A] & 0xF0) != 0xA0) return 0;
  return (double)(uno_register(uno, OCR1A) - uno_register(uno, OCR1B)) / uno_register(uno, ICR1);
}
