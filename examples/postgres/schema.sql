CREATE TABLE accounts (
  name text PRIMARY KEY,
  balance integer NOT NULL CHECK (balance >= 0)
);

INSERT INTO accounts VALUES ('savings', 70), ('current', 30);

CREATE PROCEDURE transfer(payer text, payee text, amount integer) LANGUAGE sql AS $$
  UPDATE accounts SET balance = balance - amount WHERE name = payer;
  UPDATE accounts SET balance = balance + amount WHERE name = payee;
$$;
