#include <stdio.h>
#include <string.h>

#include "roman.h"

static int spells(int number, const char *expected) {
  char text[ROMAN_SIZE];
  roman(number, text);
  printf("%d is %s\n", number, text);
  return strcmp(text, expected) == 0;
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "--table") == 0) {
    for (int number = 1; number <= 5; ++number) spells(number, "");
    return 0;
  }
  return spells(4, "IV") && spells(1994, "MCMXCIV") && spells(3888, "MMMDCCCLXXXVIII") ? 0 : 1;
}
