#pragma once

enum { ROMAN_SIZE = 16 };

/* Spells a number from 1 to 3999. */
void roman(int number, char text[ROMAN_SIZE]);
