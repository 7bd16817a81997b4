//! Answers once over TCP and once over a unix socket.

use std::io::{read_to_string, Result, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::{env, thread, time::Duration};

fn main() -> Result<()> {
    let tcp = TcpListener::bind("localhost:0")?;
    let address = tcp.local_addr()?;
    let path = env::temp_dir().join("socket");
    let unix = UnixListener::bind(&path)?;
    thread::spawn(move || -> Result<()> {
        tcp.accept()?.0.write_all(b"tcp")?;
        unix.accept()?.0.write_all(b"unix")
    });
    let first = read_to_string(TcpStream::connect_timeout(&address, Duration::from_secs(20))?)?;
    println!("{} {}", first, read_to_string(UnixStream::connect(&path)?)?);
    Ok(())
}
