//! Binding a TCP address, where `SO_REUSEADDR` means different things on different systems.

use std::io;
use std::net::SocketAddr;

use tokio::net::TcpSocket;

/// On Unix the option lets a server restart while its old connections linger. Windows allows that
/// anyway, and there the option would let a second process take over the port.
const IS_REUSE_SAFE: bool = cfg!(unix);

/// A socket bound to `address`, ready to listen.
pub fn bind(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(IS_REUSE_SAFE)?;
    socket.bind(address)?;
    Ok(socket)
}
