// A cart-pole on any Arduino board, for the gkadp control node. It uses portable calls only.
//
// Replace readCounts() and setMotor() with your hardware's: a timer's quadrature decoder, a faster
// PWM. Turn on the board's hardware watchdog too, so that a hung program cannot leave the motor on.
#include "GkadpRig.h"

const uint8_t POLE_A = 2, POLE_B = 3, CART_A = 4, CART_B = 5;  // all four need interrupts
const uint8_t MOTOR_FORWARD = 9, MOTOR_BACK = 10;

volatile uint32_t pole, cart;
gkadp::Rig rig;

void onPoleA() { pole += digitalRead(POLE_A) != digitalRead(POLE_B) ? 1 : -1; }
void onPoleB() { pole += digitalRead(POLE_A) == digitalRead(POLE_B) ? 1 : -1; }
void onCartA() { cart += digitalRead(CART_A) != digitalRead(CART_B) ? 1 : -1; }
void onCartB() { cart += digitalRead(CART_A) == digitalRead(CART_B) ? 1 : -1; }

gkadp::Counts readCounts() {
  gkadp::Counts counts;
  noInterrupts();
  counts.angle = pole;
  counts.position = cart;
  interrupts();
  return counts;
}

void setMotor(int16_t drive) {
  const int duty = (int32_t)abs(drive) * 255 / gkadp::FULL_DRIVE;
  analogWrite(MOTOR_FORWARD, drive > 0 ? duty : 0);
  analogWrite(MOTOR_BACK, drive < 0 ? duty : 0);
}

void watch(uint8_t pin, void (*onEdge)()) {
  pinMode(pin, INPUT_PULLUP);
  attachInterrupt(digitalPinToInterrupt(pin), onEdge, CHANGE);
}

void setup() {
  watch(POLE_A, onPoleA);
  watch(POLE_B, onPoleB);
  watch(CART_A, onCartA);
  watch(CART_B, onCartB);
  Serial.begin(500000);
  gkadp::Options options;
  options.emergencyStopPin = 7;
  options.limitSwitchPin = 6;
  rig.begin(Serial, readCounts, setMotor, options);
}

void loop() { rig.poll(); }
