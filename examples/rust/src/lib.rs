/// Whether the last digit is the Luhn checksum of the others.
pub fn is_valid(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    let weigh = |(i, d): (usize, u32)| if i % 2 == 0 { d } else { d * 2 / 10 + d * 2 % 10 };
    digits.enumerate().map(weigh).sum::<u32>() % 10 == 0
}

#[test]
fn notices_a_wrong_digit() {
    assert!(is_valid("059"));
    assert!(!is_valid("058"));
}
