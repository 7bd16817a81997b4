DO $$
BEGIN
  CALL transfer('savings', 'current', 20);
  ASSERT (SELECT balance FROM accounts WHERE name = 'current') = 50, 'a transfer moves money';
  BEGIN
    CALL transfer('savings', 'current', 1000);
    ASSERT false, 'an overdraft is refused';
  EXCEPTION WHEN check_violation THEN
    NULL;
  END;
END
$$;
