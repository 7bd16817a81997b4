public final class Leap {
  public static boolean isLeap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  }

  public static void main(String[] years) {
    for (String year : years) System.out.println(isLeap(Integer.parseInt(year)));
  }
}
