//! Binding a TCP address, where `SO_REUSEADDR` means different things on different systems.

use std::io;
use std::net::SocketAddr;

use tokio::net::TcpSocket;

/// On Unix the option lets a server restart while its old connections linger. Windows allows that
/// anyway, and there the option would let a second process take over the port.
const IS_REUSE_SAFE: bool = cfg!(unix);

/// A socket bound to `address`, ready to listen.
pub fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    bind_with(address, IS_REUSE_SAFE)
}

/// A socket that holds `address` and never listens. A port that the system picks is not shared.
pub fn reserve(address: SocketAddr) -> io::Result<TcpSocket> {
    bind_with(address, IS_REUSE_SAFE && address.port() != 0)
}

fn bind_with(address: SocketAddr, reuse: bool) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(reuse)?;
    socket.bind(address)?;
    Ok(socket)
}
