var P,zn,mn,Ae,un,St,Vn,xt,qn,pn,fn,Gr,st=Symbol.for("pv"),Ct={},Mt=[],Xr=/^m(i|n|o|s|text|space)$/,Gn=Array.isArray,hn=Mt.slice,Ne=Object.assign;function Re(t){t&&t.parentNode&&t.remove()}function Xn(t,e,n){var o,r,a,s={},i=arguments.length;for(a in e)a=="key"?o=e[a]:a=="ref"&&typeof t!="function"?r=e[a]:s[a]=e[a];return i>2&&(s.children=i>3?hn.call(arguments,2):n),at(t,s,o,r,null)}function at(t,e,n,o,r){var a={type:t,props:e,key:n,ref:o,__k:null,__:null,__b:0,__e:null,__c:null,constructor:st,__v:r||++zn,__i:-1,__u:0};return!r&&P.vnode&&P.vnode(a),a}function A(t){return t.children}function Ge(t,e){this.props=t,this.context=e,this.__g=0}function Fe(t,e){if(e!=null){for(var n;e<t.__k.length;e++)if((n=t.__k[e])&&n.__e)return n.__e;if(typeof t.type!="function"||t.props.__P)return null}return t.__&&Fe(t.__,t.__i+1)}function jn(t){(8&t.__g||(t.__g|=8,Ae.push(t),St++))&&un==P.debounceRendering||((un=P.debounceRendering)||queueMicrotask)(Yn)}function Yn(){try{for(var t,e,n,o,r,a,s,i=1;Ae.length;)if(P.__k&&P.__k(),Ae.length>i&&Ae.sort(Vn),t=Ae.shift(),i=Ae.length,t&&8&t.__g&&(r=t.__P)&&(o=(e=t.__v).__e,a=[],s=[],(n=Ne({constructor:st},e)).__v=e.__v+1,P.vnode&&P.vnode(n),dn(r,n,e,t.__n,r.namespaceURI,32&e.__u?[o]:null,a,o||Fe(e),32&e.__u,s),n.__v=e.__v,n.__.__k[n.__i]=n,eo(a,n,s),e.__=e.__e=null,n.__e!=o))for(;(n=n.__)&&n.__c&&!n.props.__P;)n.__e=null,n.__k.some(function(l){return l&&(n.__e=l.__e)})}finally{(St=Ae.length)&&(un||queueMicrotask)(Yn)}}function Jn(t,e,n,o,r,a,s,i,l,u,f){var p,h,m,d,y,g,_,b=o.__k||Mt;for(Gn(e)||(e=[e]),l=Yr(n,e,b,l,g=e.length),p=0;p<g;p++)(m=n.__k[p])!=null&&(h=~m.__i&&b[m.__i]||Ct,m.__i=p,_=dn(t,m,h,r,a,s,i,l,u,f),d=m.__e,(h.ref!=m.ref||8&h.__u)&&(h.ref&&bn(h.ref,null,m,h),m.ref&&f.push(m.ref,m.__c||d,m)),y=y||d,!(4&m.__u)||m.__v&&l&&l==h.__e&&typeof m.type=="function"?typeof m.type=="function"&&_!==void 0?l=_:d&&(l=d.nextSibling):l=Zn(m,l,t,!h.__v),h.__&&(h.__=h.__e=null),m.__u&=-21);return n.__e=y,l}function Yr(t,e,n,o,r){var a,s,i,l,u,f,p,h,m,d=n.length,y=d,g=0,_=0,b=t.__k=Array(r);for(a=0;a<r;a++)(s=e[a])!=null&&typeof s!="boolean"&&typeof s!="function"?(typeof s!="object"||s.constructor===String?s=b[a]=at(null,s):Gn(s)?s=b[a]=at(A,{children:s}):s.constructor===st&&s.__b?s=b[a]=at(s.type,s.props,s.key,s.ref,s.__v):b[a]=s,l=a+g,s.__=t,s.__b=t.__b+1,i=null,~(u=s.__i=Jr(s,n,l,y))&&(y--,(i=n[u])&&(i.__u|=2)),i&&i.__v?(s.__u|=16,u==l-1?g--:u==l+1?g++:u!=l&&(u>l?g--:g++,_=1)):(~u||(r>d?g--:r<d&&g++),typeof s.type!="function"&&(s.__u|=4))):b[a]=null;if(_){for(f=[],p=[],a=0;a<r;a++)if((s=b[a])&&16&s.__u){for(g=0,h=f.length;g<h;)f[m=g+h>>1]<s.__i?g=m+1:h=m;f[g]=s.__i,p[a]=g+1}for(g=f.length;a--;)p[a]&&(p[a]==g?g--:b[a].__u|=4)}if(y)for(a=0;a<d;a++)!(i=n[a])||2&i.__u||(i.__e==o&&(o=Fe(i)),gn(i,i));return o}function Zn(t,e,n,o){var r,a,s,i,l;if(typeof t.type=="function"){if(t.props.__P)return e;if(r=t.__k)for(a=0;a<r.length;a++)(s=r[a])&&(s.__=t,e=Zn(s,e,n,!1));return e}for(e&&!e.parentNode&&(e=Fe(t))&&!e.parentNode&&(e=null),i=t.__e,l=e;l&&l.nodeType==8;)l=l.nextSibling;for(i!=l&&(!o&&n.moveBefore&&i.parentNode?n.moveBefore(i,e):n.insertBefore(i,e||null)),e=i;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function Jr(t,e,n,o){var r,a=t.key,s=t.type,i=e[n],l=i&&!(2&i.__u);if(i===null&&a==null||l&&a==i.key&&s==i.type)return n;if(o>(l?1:0)){for(r=n-1;r>=0;r--)if((i=e[r])&&!(2&i.__u)&&a==i.key&&s==i.type)return r;for(r=n+1;r<e.length;r++)if((i=e[r])&&!(2&i.__u)&&a==i.key&&s==i.type)return r}return-1}function Kn(t,e,n){n==null&&(n=""),e[0]=="-"?t.setProperty(e,n):t[e]=n}function wt(t,e,n,o,r){var a,s;if(e=="style")if(typeof n=="string")t.style.cssText=n;else{if(typeof o=="string"&&(t.style.cssText=o=""),o)for(e in o)n&&e in n||Kn(t.style,e);if(n)for(e in n)o&&n[e]===o[e]||Kn(t.style,e,n[e])}else if(e[0]=="o"&&e[1]=="n")typeof n!="function"&&(n=null),(t.__e||(t.__e={}))[e]=n,n&&typeof o=="function"||(s=fn[e]||(fn[e]=Zr(e)),(t.__a||(t.__a={}))[e]=pn,a=e!=(e=e.replace(qn,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),n?t.addEventListener(e,s,a):t.removeEventListener(e,s,a));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in t)try{return void(t[e]=n??"")}catch{}if(typeof n=="function")return;n==null||n===!1&&e[4]!="-"?t.removeAttribute(e):t.setAttribute(e,e=="popover"&&n==1?"":n)}}function Zr(t){return function(e){var n=this.__e;if(n){if(n=n[t],e[xt]==null)e[xt]=pn++;else if(e[xt]<this.__a[t])return;return n(P.event?P.event(e):e)}}}function dn(t,e,n,o,r,a,s,i,l,u){var f,p,h,m,d,y,g,_,b,x,C,v,L,F,U,O,W,j,D=e.type;if(e.constructor!==st)return null;128&n.__u&&(l=32&n.__u,f=n.__c.__z)&&(e.__u|=l,p=a=[],f.nodeType==8?i=kt(f,a):a.push(f),i=a[0]||i),(f=P.__b)&&f(e);e:if(typeof D=="function"){h=s.length;try{if(_=e.props,b=(f=D.prototype)&&f.render,x=(f=D.contextType)&&o[f.__c],C=f?x?x.props.value:f.__:o,(m=n.__c)?(e.__c=m,2&m.__g&&(m.__g|=1)):(b?e.__c=m=new D(_,C):(e.__c=m=new Ge(_,C),m.constructor=D,m.render=ei),x&&x.sub(m),m.state||(m.state={}),m.__n=o,m.__g|=8,m.__h=[],m.__k=[]),b&&(m.__s||(m.__s=m.state),D.getDerivedStateFromProps&&(m.__s==m.state&&(m.__s=Ne({},m.__s)),Ne(m.__s,D.getDerivedStateFromProps(_,m.__s)))),d=m.props,y=m.state,m.__v=e,n.__c){if(_!==d&&b&&!D.getDerivedStateFromProps&&m.componentWillReceiveProps&&m.componentWillReceiveProps(_,C),e.__v==n.__v&&!(8&m.__g)||!(4&m.__g)&&m.shouldComponentUpdate&&m.shouldComponentUpdate(_,m.__s,C)===!1){e.__v!=n.__v&&(m.props=_,m.state=m.__s,m.__g&=-9),e.__e=n.__e,e.__k=n.__k,e.__k.some(function(Z){Z&&(Z.__=e)}),Mt.push.apply(m.__h,m.__k),m.__k=[],m.__h.length&&s.push(m),i=Fe(n);break e}m.componentWillUpdate&&m.componentWillUpdate(_,m.__s,C),b&&m.componentDidUpdate&&m.__h.push(function(){m.componentDidUpdate(d,y,g)})}else b&&!D.getDerivedStateFromProps&&m.componentWillMount&&m.componentWillMount(),b&&m.componentDidMount&&m.__h.push(m.componentDidMount);m.context=C,m.props=_,m.__P=t,m.__g&=-5,v=P.__r,L=b?1:25;do m.__g&=-9,v&&v(e),f=m.render(m.props,m.state=m.__s,m.context);while(8&m.__g&&--L);b&&(Mt.push.apply(m.__h,m.__k),m.__k=[]),m.state=m.__s,m.getChildContext&&(o=Ne({},o,m.getChildContext())),b&&n.__c&&m.getSnapshotBeforeUpdate&&(g=m.getSnapshotBeforeUpdate(d,y)),F=f&&f.type===A&&f.key==null?f.props.children:f,_.__P&&(f=i,r=(t=_.__P).namespaceURI,l=a=null,n.props&&n.props.__P!=t&&(n.__k.some(function(Z){Z&&gn(Z,Z)}),n.__k=null),i=n.__k&&Fe(n,0)),i=Jn(t,F,e,n,o,r,a,s,i,l,u),_.__P&&(e.__e=null,i=f),e.__u&=-161,p&&p.some(Re),m.__h.length&&s.push(m),1&m.__g&&(m.__g&=-4)}catch(Z){if(s.length=h,e.__v=null,l||a)if(Z&&Z.then){if(e.__u|=128|l,a){for(~(W=a.indexOf(i||void 0))||(W=a.length);(j=a[W-1])&&j.nodeType==8;)W--;for(;W<a.length;W++)if(j=a[W])if(a[W]=null,U){if(j==O)break}else{if(j.nodeType!=8)break;j.data.startsWith("$s")&&(O=kt(U=j))}}if(!U){for(;i&&i.nodeType==8&&i.nextSibling;)i=i.nextSibling;U=i}(f=kt(U=e.__c.__z||(e.__c.__z=U)))?(e.__e=U,i=f):e.__e=i,i=i&&i.nextSibling}else a&&a.some(Re);else e.__e=n.__e;e.__k||(e.__k=n.__k||[]),e.__k.some(function(K){K&&(K.__=e)}),Z&&Z.then||Qn(e),(f=n.__c)&&f.__v!=e&&((e.__c=f).__v=e),P.__e(Z,e,n)}}else i=e.__e=Qr(n.__e,e,n,o,r,a,s,l,u,t);return(f=P.diffed)&&f(e),i}function kt(t,e){if(t&&t.nodeType==8&&t.data.startsWith("$s"))for(var n=1;t=t.nextSibling;){if(t.nodeType==8){if(t.data.startsWith("$s"))n++;else if(t.data.startsWith("/$s")&&!--n)return t}e&&e.push(t)}}function Qn(t){t&&(t.__c&&(t.__c.__g|=4),t.__k&&t.__k.some(Qn))}function eo(t,e,n){for(var o=0;o<n.length;)bn(n[o++],n[o++],n[o++]);P.__c&&P.__c(e,t),t.some(function(r){try{t=r.__h,r.__h=[],t.some(function(a){a.call(r)})}catch(a){P.__e(a,r.__v)}})}function Qr(t,e,n,o,r,a,s,i,l,u){var f,p,h,m,d,y,g,_,b=n.props||Ct,x=e.props,C=e.type;if(C=="svg"?r="http://www.w3.org/2000/svg":C=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),a){for(f=0;f<a.length;f++)if((d=a[f])&&(C?d.localName==C:d.nodeType==3)){t=d,a[f]=null;break}}if(!t){if(_=u.ownerDocument||document,!C)return _.createTextNode(x);t=_.createElementNS(r,C,x.is?x:u),i&&(P.__m&&P.__m(e,a),i=!1),a=null}if(C){if(u=C=="template"&&t.content||t,a=C=="textarea"&&x.defaultValue!=null?null:a&&hn.call(u.childNodes),!i&&a)for(b={},f=0;f<t.attributes.length;f++)b[(d=t.attributes[f]).name]=d.value;for(f in b)d=b[f],f=="dangerouslySetInnerHTML"?h=d:f=="children"||f in x||f=="value"&&"defaultValue"in x||f=="checked"&&"defaultChecked"in x||wt(t,f,null,d,r);for(f in x)d=x[f],f=="children"?m=d:f=="dangerouslySetInnerHTML"?p=d:f=="value"?y=d:f=="checked"?g=d:i&&typeof d!="function"||b[f]===d||wt(t,f,d,b[f],r);p?(i||h&&(p.__html==h.__html||p.__html==t.innerHTML)||(t.innerHTML=p.__html),e.__k=[]):(h&&(t.textContent=""),(C=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&Xr.test(C))&&(r="http://www.w3.org/1999/xhtml"),Jn(u,m,e,n,o,r,a,s,a?a[0]:n.__k&&Fe(n,0),i,l),a&&a.some(Re)),i&&C!="textarea"||(f="value",C=="progress"&&y==null?t.removeAttribute(f):y==null||y===t[f]&&(C!="progress"||y)||wt(t,f,y,b[f],r),f="checked",g!=null&&g!=t[f]&&wt(t,f,g,b[f],r))}else b===x||i&&t.data==x||(t.data=x);return t}function bn(t,e,n,o){try{typeof t=="function"?e?e.__x=t(e)||1:o&&(o=o.__c||o.__e)&&(e=o.__x)&&(o.__x=null,typeof e=="function"?e():t(null)):t.current=e}catch(r){P.__e(r,n)}}function gn(t,e,n){var o,r,a,s;if(P.unmount&&P.unmount(t),!(o=t.ref)||o.current&&o.current!=t.__e||bn(o,null,e,t),o=t.__c){if(o.componentWillUnmount)try{o.componentWillUnmount()}catch(i){P.__e(i,e)}o.__P=o.__n=null}if(o=t.__k)for(s=0;s<o.length;s++)o[s]&&gn(o[s],e,typeof t.type!="function"||n&&!t.props.__P);n||((o=t.__c)&&(o=o.__z)&&(r=kt(o,a=[]))&&(o==t.__e&&a.some(Re),Re(r),Re(o)),Re(t.__e)),t.__e=t.__c=t.__=null}function ei(t,e,n){return this.constructor(t,n)}function _n(t,e){var n,o,r,a;P.__&&P.__(t,e),e.nodeType==9&&(e=e.documentElement),o=(n=t&&32&t.__u)?null:e.__k,e.__k=at(A,{children:[t]}),r=[],a=[],dn(e,e.__k,o||Ct,Ct,e.namespaceURI,o?null:e.firstChild?hn.call(e.childNodes):null,r,o?o.__e:e.firstChild,n,a),eo(r,e.__k,a),e.__k.props.children=null}P={__e:function(t,e,n,o){for(var r,a,s;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((s=(a=r.constructor)&&a.getDerivedStateFromError)&&r.setState(a.getDerivedStateFromError(t)),r.componentDidCatch&&(r.componentDidCatch(t,o||{}),s=1),s&&8&r.__g)return void(r.__g|=2)}catch(i){t=i}}throw St=0,t}},zn=0,mn=function(t){return t!=null&&t.constructor===st},Ge.prototype.setState=function(t,e){var n=this.__s;n&&n!=this.state||(n=this.__s=Ne({},this.state)),typeof t=="function"&&(t=t(Ne({},n),this.props)),t&&(Ne(n,t),this.__v&&(e&&this.__k.push(e),jn(this)))},Ge.prototype.forceUpdate=function(t){this.__v&&(this.__g|=4,t&&this.__h.push(t),jn(this))},Ge.prototype.render=A,Ae=[],St=0,Vn=function(t,e){return t.__v.__b-e.__v.__b},xt=Symbol(),qn=/(PointerCapture)$|Capture$/i,pn=0,fn={},Gr=0;var lo,se,to,vn=Object.is,Tt=0,co=[],At=[],Q=P,no=Q.__r,oo=Q.diffed,ro=Q.__c,io=Q.unmount;function ct(t){var e=lo++;Q.__h&&Q.__h(se,e,Tt||t),Tt=0;var n=se.__H||(se.__H={__:[],__h:[]});return n.__[e]||(n.__[e]={})}function I(t){return Tt=1,ti(mo,t)}function ti(t,e,n){var o,r=ct(2);return r.t=t,r.__c||(r.__=[n?n(e):mo(void 0,e),function(a){var s=(r.__N||r.__)[0],i=r.t(s,a);vn(s,i)||(r.__N=[i,r.__[1]],r.__c.setState({}))}],r.__c=se,se.__f||(se.__f=!0,se.shouldComponentUpdate=(o=se.shouldComponentUpdate,function(a,s,i){var l=this.__H;if(!l)return!0;var u=!1,f=this.props!=a;if(l.__.some(function(h){h.__N&&(u=!0,vn(h.__[0],h.__N[0])||(f=!0))}),o){var p=o.call(this,a,s,i);return u?p||f:p}return!u||f}))),r.__}function Xe(t,e){var n=ct(3);!Q.__s&&wn(n.__H,e)&&(n.__P=!0,n.__=t,n.u=e,se.__H.__h.push(n))}function Ie(t,e){var n=ct(4);!Q.__s&&wn(n.__H,e)&&(n.__P=!1,n.__=t,n.u=e,se.__h.push(n))}function ae(t){return Tt=5,$(function(){return{current:t}},[])}function $(t,e){var n=ct(7);return wn(n.__H,e)&&(n.__=t(),n.__H=e),n.__}function uo(){for(var t=ct(11),e=se.__v;!t.__;){var n=e.__c||e,o=n.__m||!e.__&&(n.__m=["P0",0]);o&&(t.__=o[0]+"-"+o[1]++),e=e.__}return t.__}function fo(t){for(var e,n=[],o=function(){try{lt(e)}catch(r){t?Q.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},n.push(e))}};e=At.shift();)o();At=n}function ni(){var t;do for(fo(1);t=co.shift();){var e=t.__H;if(t.__P&&e)try{e.__h.some(lt),e.__h.some(yn),e.__h=[]}catch(n){e.__h=[],Q.__e(n,t.__v)}}while(At.length)}Q.__k=fo,Q.__r=function(t){no&&no(t);var e=t.__c,n=e.__H;n&&(se==e?e.__h=[]:(n.__h.some(lt),n.__h.some(yn)),n.__h=[],n.__.some(function(o){o.__N&&(o.__=o.__N),o.u=o.__N=void 0})),se=e,lo=0},Q.diffed=function(t){oo&&oo(t);var e=t.__c;e&&e.__H&&(e.__H.__h.length&&so(co.push(e)),e.__H.__.some(function(n){n.u&&(n.__H=n.u)})),se=null},Q.__c=function(t,e){e.some(function(n){try{n.__h.some(lt),n.__h=n.__h.filter(function(o){return!o.__||yn(o)})}catch(o){n.__h=[function(){throw o}]}}),ro&&ro(t,e)},Q.unmount=function(t){io&&io(t);var e,n,o=t.__c;o&&o.__H&&(o.__H.__.some(function(r){try{if(r.__P&&r.__c){if(n===void 0){for(n=t.__;n&&(!n.__c||!n.__c.__P);)n=n.__;n=n&&n.__c}r.__P=n,so(At.push(r))}else lt(r)}catch(a){e=a}}),o.__H=void 0,e&&Q.__e(e,o.__v))};var ao=typeof requestAnimationFrame=="function";function oi(t){var e=function(){clearTimeout(n),ao&&cancelAnimationFrame(o),setTimeout(t)},n=setTimeout(e,35),o=ao&&requestAnimationFrame(e)}function so(t){t!=1&&to==Q.requestAnimationFrame||((to=Q.requestAnimationFrame)||oi)(ni)}function lt(t){var e=t.__c;typeof e=="function"&&(t.__c=void 0,e())}function yn(t){t.__c=t.__()}function wn(t,e){return!t||t.length!=e.length||e.some(function(n,o){return!vn(n,t[o])})}function mo(t,e){return typeof e=="function"?e(t):e}var ri=Symbol.for("preact-signals");function Lt(){if(ve>1)ve--;else{var t,e=!1;for((function(){var r=Ot;for(Ot=void 0;r!==void 0;){var a=r.S;if(a.v===r.v)for(var s=a.t;s!==void 0;s=s.x)s.i===r.i&&(s.i=a.i);r=r.o}})();ft!==void 0;){var n=ft;for(ft=void 0,$t++;n!==void 0;){var o=n.u;if(n.u=void 0,n.f&=-3,!(8&n.f)&&ho(n))try{n.c()}catch(r){e||(t=r,e=!0)}n=o}}if($t=0,ve--,e)throw t}}function le(t){if(ve>0)return t();xn=++ii,ve++;try{return t()}finally{Lt()}}var ut,B=void 0;function Ue(t){var e=B,n=ut;B=void 0,ut=void 0;try{return t()}finally{B=e,ut=n}}var ft=void 0,ve=0,$t=0,ii=0,xn=0,Ot=void 0,Et=0;function po(t){if(B!==void 0){var e=t.n;if(e===void 0||e.t!==B)return e={i:0,S:t,p:B.s,n:void 0,t:B,e:void 0,x:void 0,r:e},B.s!==void 0&&(B.s.n=e),B.s=e,t.n=e,32&B.f&&t.S(e),e;if(e.i===-1)return e.i=0,e.n!==void 0&&(e.n.p=e.p,e.p!==void 0&&(e.p.n=e.n),e.p=B.s,e.n=void 0,B.s.n=e,B.s=e),e}}function J(t,e){this.v=t,this.i=0,this.n=void 0,this.t=void 0,this.l=0,this.W=e?.watched,this.Z=e?.unwatched,this.name=e?.name}J.prototype.brand=ri;J.prototype.h=function(){return!0};J.prototype.S=function(t){var e=this,n=this.t;n!==t&&t.e===void 0&&(t.x=n,this.t=t,n!==void 0?n.e=t:Ue(function(){var o;(o=e.W)==null||o.call(e)}))};J.prototype.U=function(t){var e=this;if(this.t!==void 0){var n=t.e,o=t.x;n!==void 0&&(n.x=o,t.e=void 0),o!==void 0&&(o.e=n,t.x=void 0),t===this.t&&(this.t=o,o===void 0&&Ue(function(){var r;(r=e.Z)==null||r.call(e)}))}};J.prototype.subscribe=function(t){var e=this;return ce(function(){var n=e.value;Ue(function(){return t(n)})},{name:"sub"})};J.prototype.valueOf=function(){return this.value};J.prototype.toString=function(){return this.value+""};J.prototype.toJSON=function(){return this.value};J.prototype.peek=function(){var t=this;return Ue(function(){return t.value})};Object.defineProperty(J.prototype,"value",{get:function(){var t=po(this);return t!==void 0&&(t.i=this.i),this.v},set:function(t){if(t!==this.v){if($t>100)throw new Error("Cycle detected");(function(n){ve!==0&&$t===0&&n.l!==xn&&(n.l=xn,Ot={S:n,v:n.v,i:n.i,o:Ot})})(this),this.v=t,this.i++,Et++,ve++;try{for(var e=this.t;e!==void 0;e=e.x)e.t.N()}finally{Lt()}}}});function H(t,e){return new J(t,e)}function ho(t){for(var e=t.s;e!==void 0;e=e.n)if(e.S.i!==e.i||!e.S.h()||e.S.i!==e.i)return!0;return!1}function bo(t){for(var e=t.s;e!==void 0;e=e.n){var n=e.S.n;if(n!==void 0&&(e.r=n),e.S.n=e,e.i=-1,e.n===void 0){t.s=e;break}}}function go(t){for(var e=t.s,n=void 0;e!==void 0;){var o=e.p;e.i===-1?(e.S.U(e),o!==void 0&&(o.n=e.n),e.n!==void 0&&(e.n.p=o)):n=e,e.S.n=e.r,e.r!==void 0&&(e.r=void 0),e=o}t.s=n}function De(t,e){J.call(this,void 0,e),this.x=t,this.s=void 0,this.g=Et-1,this.f=4}De.prototype=new J;De.prototype.h=function(){if(this.f&=-3,1&this.f)return!1;if((36&this.f)==32||(this.f&=-5,this.g===Et))return!0;if(this.g=Et,this.f|=1,this.i>0&&!ho(this))return this.f&=-2,!0;var t=B;try{bo(this),B=this;var e=this.x();(16&this.f||this.v!==e||this.i===0)&&(this.v=e,this.f&=-17,this.i++)}catch(n){this.v=n,this.f|=16,this.i++}return B=t,go(this),this.f&=-2,!0};De.prototype.S=function(t){if(this.t===void 0){this.f|=36;for(var e=this.s;e!==void 0;e=e.n)e.S.S(e)}J.prototype.S.call(this,t)};De.prototype.U=function(t){if(this.t!==void 0&&(J.prototype.U.call(this,t),this.t===void 0)){this.f&=-33;for(var e=this.s;e!==void 0;e=e.n)e.S.U(e)}};De.prototype.N=function(){if(!(2&this.f)){this.f|=6;for(var t=this.t;t!==void 0;t=t.x)t.t.N()}};Object.defineProperty(De.prototype,"value",{get:function(){if(1&this.f)throw new Error("Cycle detected");var t=po(this);if(this.h(),t!==void 0&&(t.i=this.i),16&this.f)throw this.v;return this.v}});function pe(t,e){return new De(t,e)}function _o(t){var e=t.j;if(t.j=void 0,typeof e=="function"){ve++;var n=B;B=void 0;try{e()}catch(o){throw t.x=void 0,t.f&=-2,t.f|=8,kn(t),o}finally{B=n,Lt()}}}function kn(t){for(var e=t.s;e!==void 0;e=e.n)e.S.U(e);t.s=void 0,_o(t)}function ai(t){if(B!==this)throw new Error("Out-of-order effect");go(this),B=t,this.f&=-2;try{8&this.f&&kn(this)}finally{Lt()}}function Ye(t,e){this.x=t,this.j=void 0,this.s=void 0,this.u=void 0,this.f=32,this.name=e?.name,ut&&ut.push(this)}Ye.prototype.c=function(){var t=this.S();try{if(8&this.f||this.x===void 0)return;var e=this.x();typeof e=="function"&&(this.j=e)}finally{t()}};Ye.prototype.S=function(){if(1&this.f)throw new Error("Cycle detected");this.f|=1,this.f&=-9,_o(this),bo(this),ve++;var t=B;return B=this,ai.bind(this,t)};Ye.prototype.N=function(){2&this.f||(this.f|=2,this.u=ft,ft=this)};Ye.prototype.d=function(){this.x=void 0,this.f|=8,1&this.f||kn(this)};Ye.prototype.dispose=function(){this.d()};function ce(t,e){var n=new Ye(t,e);try{n.c()}catch(r){throw n.d(),r}var o=n.d.bind(n);return o[Symbol.dispose]=o,o}var vo,pt,Pt,li=typeof window<"u"&&!!window.__PREACT_SIGNALS_DEVTOOLS__;var yo=[];ce(function(){vo=this.N})();function He(t,e){P[t]=e.bind(null,P[t]||function(){})}function mt(t){if(Pt){var e=Pt;Pt=void 0,e()}Pt=t&&t.S()}function wo(t){var e=this,n=t.data,o=Je(n);o.name="ReactiveDom",o.value=n;var r=$(function(){for(var i=e,l=e.__v;l=l.__;)if(l.__c){l.__c.__$f|=4;break}var u=pe(function(){var m=o.value.value;return m===0?0:m===!0?"":m||""}),f=pe(function(){return!Array.isArray(u.value)&&!mn(u.value)}),p=ce(function(){if(this.N=xo,f.value){var m=u.value;i.__v&&i.__v.__e&&i.__v.__e.nodeType===3&&(i.__v.__e.data=m)}}),h=e.__$u.d;return e.__$u.d=function(){p(),h.call(this)},[f,u]},[]),a=r[0],s=r[1];return a.value?s.peek():s.value}wo.displayName="ReactiveTextNode";Object.defineProperties(J.prototype,{constructor:{configurable:!0,value:Xn(A,null).constructor},type:{configurable:!0,value:wo},props:{configurable:!0,get:function(){var t=this;return{data:{get value(){return t.value}}}}},__b:{configurable:!0,value:1}});He("__b",function(t,e){if(mt(),pt=void 0,typeof e.type=="string"){var n,o=e.props;for(var r in o)if(r!=="children"){var a=o[r];a instanceof J&&(n||(e.__np=n={}),n[r]=a,o[r]=a.peek())}}t(e)});He("__r",function(t,e){if(t(e),e.type!==A){mt();var n,o=e.__c;o&&(o.__$f&=-2,(n=o.__$u)===void 0&&(o.__$u=n=(function(r,a){var s;return ce(function(){s=this},{name:a}),s.c=r,s})((function(r){return function(){var a;li&&((a=this.y)==null||a.call(this)),r.__$f|=1,r.setState({})}})(o),typeof e.type=="function"?e.type.displayName||e.type.name:""))),pt=o,mt(n)}});He("__e",function(t,e,n,o){mt(),pt=void 0,t(e,n,o)});He("diffed",function(t,e){mt(),pt=void 0;var n;if(typeof e.type=="string"&&(n=e.__e)){var o=e.__np,r=e.props,a=n.U;if(a)for(var s in a){var i=a[s];i===void 0||o&&s in o||(i.d(),a[s]=void 0)}if(o){a||(a={},n.U=a);for(var l in o){var u=a[l],f=o[l];u===void 0?(u=ci(n,l,f,r),a[l]=u):u.o(f,r)}}}t(e)});function ci(t,e,n,o){var r=e in t&&t.ownerSVGElement===void 0,a=H(n);return{o:function(s,i){a.value=s,o=i},d:ce(function(){this.N=xo;var s=a.value.value;o[e]!==s&&(o[e]=s,r?t[e]=s:s!=null&&(s!==!1||e[4]==="-")?t.setAttribute(e,s):t.removeAttribute(e))})}}He("unmount",function(t,e){if(typeof e.type=="string"){var n=e.__e;if(n){var o=n.U;if(o){n.U=void 0;for(var r in o){var a=o[r];a&&a.d()}}}var s=e.__np;if(s){var i=e.props;for(var l in s)i[l]=s[l]}e.__np=void 0}else{var u=e.__c;if(u){u.__$f|=8;var f=u.__$u;f&&(u.__$u=void 0,f.d());var p=u.__$m;if(p){u.__$m=void 0;for(var h;h=p.pop();)h[Symbol.dispose]&&h[Symbol.dispose]()}}}t(e)});He("__k",function(t){return Ue(t)});He("__h",function(t,e,n,o){o<3&&(e.__$f|=2),t(e,n,o)});Ge.prototype.shouldComponentUpdate=function(t,e){if(this.__R)return!0;var n=this.__$u,o=n&&n.s!==void 0;for(var r in e)return!0;if(this.__f||typeof this.u=="boolean"&&this.u===!0){var a=2&this.__$f;if(!(o||a||4&this.__$f)||1&this.__$f)return!0}else if(!(o||4&this.__$f)||3&this.__$f)return!0;for(var s in t)if(s!=="__source"&&t[s]!==this.props[s])return!0;for(var i in this.props)if(!(i in t))return!0;return!1};function Je(t,e){return $(function(){return H(t,e)},[])}function Ze(t,e){var n=ae(t);return n.current=t,pt.__$f|=4,$(function(){return pe(function(){return n.current()},e)},[])}var ui=function(t){queueMicrotask(function(){queueMicrotask(t)})};function fi(){le(function(){for(var t;t=yo.shift();)vo.call(t)})}function xo(){yo.push(this)===1&&(P.requestAnimationFrame||ui)(fi)}function Sn(t){return new Response(new Blob([t]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer()}async function ko(t){let e=URL.createObjectURL(new Blob([await Sn(t)],{type:"text/javascript"}));try{return await import(e)}finally{URL.revokeObjectURL(e)}}async function So(t){let e=await Sn(t),n=new DataView(e).getUint32(0,!0),o=new Uint8Array(e,4+n),r=new TextDecoder().decode(new Uint8Array(e,4,n));return JSON.parse(r,(a,s)=>s?.$column===void 0?s:mi(s,o))}function mi(t,e){let{$column:n,length:o,planes:r,base:a,steps:s}=t;if(t.float)return new Float64Array(e.slice(n,n+8*o).buffer);let i=u=>e.subarray(n+u*o,n+(u+1)*o),l=new Float64Array(o);for(let u=0;u<r;u++)pi(l,i(u),256**u);if(s)hi(l,i(0));else if(a)for(let u=0;u<o;u++)l[u]+=a;return t.wide?l:new Int32Array(l)}function pi(t,e,n){for(let o=0;o<t.length;o++)t[o]+=e[o]*n}function hi(t,e){let n=0;for(let o=0;o<t.length;o++){let r=e[o]&1;n+=(t[o]+r)*(.5-r),t[o]=n}}var Cn=new Map,Rt=class t{hosts=[];kept=new Map;static open(e){let n=Cn.get(e.token)??new t;return Cn.set(e.token,n),n.hosts.unshift(e),n}close(e){this.hosts=this.hosts.filter(n=>n!==e),this.hosts.length||Cn.delete(e.token)}get standalone(){return!!this.hosts[0]?.standalone}once(e,n){return this.kept.has(e)||this.kept.set(e,n()),this.kept.get(e)}section(e){return this.once(`section ${e}`,async()=>await So(await this.hosts[0].fetch(e)))}watch(e){return this.once(`watch ${e}`,()=>{let n=H({});return(e.endsWith(".js")?this.script(e):this.section(e)).then(r=>n.value={value:r},r=>n.value={error:r.message}),n}).value}async script(e){return Mn.has(e)||Mn.set(e,await ko(await this.hosts[0].fetch(e))),Mn.get(e)}select(e,n){let o=this.hosts[0];if(!o?.select)return;let r=n(),a=r&&new Uint8Array((r.length>>3)+1);if(r&&a)for(let s=0;s<r.length;s++)a[s>>3]|=r[s]<<(s&7);o.select(e,a)}},Mn=new Map;var di=new Intl.Collator("en",{numeric:!0});function V(t){let e=new Int32Array(t);for(let n=0;n<t;n++)e[n]=n;return e}function Co(t){let e=new Int32Array(t.length),n=0;for(let o=0;o<t.length;o++)t[o]&&(e[n++]=o);return e.subarray(0,n)}function te(t,e,n=0,o=t.length){for(;n<o;){let r=n+o>>>1;t[r]>e?o=r:n=r+1}return n}function Mo(t){let e=new Int32Array(t.length);return Tn(V(t.length),n=>t[n],!1).forEach((n,o)=>{e[n]=o}),e}function Tn(t,e,n){let o=n?-1:1,r=new Int32Array(t.length),a=new Float64Array(t.length),s=[],i=[],l=0,u=!0;for(let h=0;h<t.length;h++){let m=e(t[h]);if(typeof m=="string")s[l]=m;else if(m==null||Number.isNaN(m)){i.push(t[h]);continue}else a[l]=o*m,u&&=Number.isSafeInteger(m);r[l++]=t[h]}let f=s.length?V(l).sort((h,m)=>o*di.compare(s[h],s[m])||h-m):u?bi(a.subarray(0,l)):V(l).sort((h,m)=>a[h]-a[m]||h-m),p=new Int32Array(t.length);for(let h=0;h<l;h++)p[h]=r[f[h]];return p.set(i,l),p}function bi(t){let[e,n,o]=[1/0,-1/0,!0];for(let i=0;i<t.length;i++)t[i]<e&&(e=t[i]),t[i]>=n?n=t[i]:o=!1;let r=V(t.length);if(o)return r;let a=new Int32Array(t.length),s=new Uint16Array(t.length);for(let i=1;i<=n-e;i*=2048){let l=new Int32Array(2049);for(let u=0;u<t.length;u++)s[u]=(t[u]-e)/i&2047,l[s[u]+1]++;for(let u=0;u<2048;u++)l[u+1]+=l[u];for(let u=0;u<t.length;u++)a[l[s[r[u]]]++]=r[u];[r,a]=[a,r]}return r}function An(t,e){if(!t.length)return NaN;let n=e*(t.length-1),o=Math.floor(n),[r,a]=[0,t.length-1];for(;r<a;){let i=t[r+Math.floor(Math.random()*(a-r+1))],[l,u]=[r,a];for(;l<=u;){for(;t[l]<i;)l++;for(;t[u]>i;)u--;if(l>u)break;let f=t[l];t[l++]=t[u],t[u--]=f}if(o<=u)a=u;else if(o>=l)r=l;else break}if(n===o)return t[o];let s=1/0;for(let i=o+1;i<t.length;i++)t[i]<s&&(s=t[i]);return t[o]+(s-t[o])*(n-o)}var Nt={text:"",regex:!1};function $e({text:t,regex:e}){if(!e){let n=t.toLowerCase();return o=>o.toLowerCase().includes(n)}try{let n=new RegExp(t,"i");return o=>n.test(o)}catch{return null}}var Ft=class{calls;timed;total;least;most;constructor(e){[this.calls,this.timed,this.total]=[0,0,0].map(()=>new Float64Array(e)),this.least=new Float64Array(e).fill(1/0),this.most=new Float64Array(e).fill(-1/0)}add(e,n,o,r,a){this.timed[e]+=n,this.total[e]+=o,this.least[e]=Math.min(this.least[e],r),this.most[e]=Math.max(this.most[e],a)}},It=class{offsets;members;constructor(e,n,o){let r=new Int32Array(n+1);for(let i=0;i<e.length;i++)(!o||o[i])&&r[e[i]+1]++;for(let i=0;i<n;i++)r[i+1]+=r[i];let[a,s]=[new Int32Array(r[n]),r.slice()];for(let i=0;i<e.length;i++)(!o||o[i])&&(a[s[e[i]]++]=i);[this.offsets,this.members]=[r,a]}size(e){return this.offsets[e+1]-this.offsets[e]}of(e){return this.members.subarray(this.offsets[e],this.offsets[e+1])}},ht=class extends Ft{constructor(n,o){super(n.copy.length);this.work=n;let{group:r,duration:a,sums:s}=n;this.rows=new It(r,n.copy.length,o);for(let i=0;i<r.length;i++){if(o&&!o[i])continue;let l=a[i],u=s?ne(s.count[i]):1;this.calls[r[i]]+=u,!(l<0)&&(s?this.add(r[i],u,s.total[i],ne(s.least[i]),ne(s.most[i])):this.add(r[i],1,l,l,l))}}work;rows},Ut=class extends Ft{constructor(n,o,r){super(o.labels.length);this.sums=n;this.dimension=o;let a=r.map((i,l)=>Number(i&&n.rows.size(l)>0));this.work=n.work,this.groups=new It(o.of,o.labels.length,a),a.forEach((i,l)=>{i&&(this.calls[o.of[l]]+=n.calls[l],this.add(o.of[l],n.timed[l],n.total[l],n.least[l],n.most[l]))}),this.timed.forEach((i,l)=>{i===0&&(this.total[l]=this.least[l]=this.most[l]=NaN)}),this.present=Int32Array.from(o.labels.keys()).filter(i=>this.groups.size(i));let s=this.timed.some(i=>i!==0);this.allTime=s?this.total.reduce((i,l)=>i+(l||0),0):NaN}sums;dimension;present;allTime;work;groups;gathered=new Map;quantiles=new Map;histograms=new Map;mean(n){return this.total[n]/this.timed[n]}share(n){return this.total[n]/this.allTime}rows(n){let o=this.unordered(n);if(o.length<this.work.group.length/50)return o.sort();let r=new Uint8Array(this.work.group.length);for(let a=0;a<o.length;a++)r[o[a]]=1;return Co(r)}unordered(n){let o=Array.from(this.groups.of(n),s=>this.sums.rows.of(s)),r=new Int32Array(o.reduce((s,i)=>s+i.length,0)),a=0;for(let s of o)r.set(s,a),a+=s.length;return r}times(n){let o=this.gathered.get(n);if(!o){let[r,{duration:a}]=[this.unordered(n),this.work],s=new Float64Array(r.length),i=0;for(let l=0;l<r.length;l++)a[r[l]]>=0&&(s[i++]=a[r[l]]);o=s.subarray(0,i),this.gathered.set(n,o)}return o}middleAndTail(n){let o=this.quantiles.get(n);if(!o){let r=this.work.sums?new Float64Array:this.times(n);o=[An(r,.5),An(r,.95)],this.quantiles.set(n,o)}return o}extent(n){let[o,r]=[Math.max(this.least[n],1),Math.max(this.most[n],1)],a=Math.sqrt(Math.max(2*o/r,1));return[o/a,r*a]}histogram(n,o){let r=`${n} ${o}`,a=this.histograms.get(r);if(!a){a=new Float64Array(o);let[s,i]=this.extent(n),l=o/Math.log(i/s),{duration:u,sums:f}=this.work;if(f)for(let p of this.unordered(n).filter(h=>u[h]>=0)){let[h,m]=[f.least[p],f.most[p]].map(d=>To(d,s,l,o));for(let d=h;d<=m;d++)a[d]+=f.count[p]/(m-h+1)}else{let p=this.times(n);for(let h=0;h<p.length;h++)a[To(p[h],s,l,o)]++}this.histograms.set(r,a)}return a}};function To(t,e,n,o){return t>e?Math.min(Math.log(t/e)*n|0,o-1):0}function ne(t){return t<0?NaN:t}var gi=Symbol.for("pv"),_i=0;function c(t,e,n,o,r,a){e||(e={});var s,i,l=e;if("ref"in l&&typeof t!="function")for(i in l={},e)i=="ref"?s=e[i]:l[i]=e[i];var u={type:t,props:l,key:n,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:gi,__v:--_i,__i:-1,__u:0};return(r||a)&&(u.__source=r,u.__self=a),P.vnode&&P.vnode(u),u}function Dt({search:t}){let{text:e,regex:n}=t.value,o=!$e(t.value);return c("span",{class:"search",children:[c("input",{type:"search","aria-label":"Search",placeholder:n?"Regular expression":"Search names","aria-invalid":o,spellcheck:!1,value:e,onInput:r=>{t.value={regex:n,text:r.currentTarget.value}}}),c("button",{type:"button","aria-label":"Regular expression",title:"Regular expression","aria-pressed":n,onClick:()=>{t.value={text:e,regex:!n}},children:".*"}),o&&c("small",{role:"alert",children:"Not a regular expression yet, so it filters nothing."})]})}function ye({label:t,checked:e,onChange:n}){return c("label",{children:[c("input",{type:"checkbox",checked:e,onChange:o=>n(o.currentTarget.checked)})," ",t]})}function Oe({label:t,value:e,options:n,onChange:o}){return c("label",{children:[t," ",c("select",{"aria-label":t,value:e,onChange:r=>o(r.currentTarget.value),children:n.map(([r,a])=>c("option",{value:r,children:a},r))})]})}function we({text:t,onClear:e}){return c("button",{type:"button",class:"chip",title:`Remove: ${t}`,"aria-label":`Remove ${t}`,onClick:e,children:[c("span",{children:t})," \xD7"]})}function Ht({label:t,children:e}){return c("details",{class:"menu",onFocusOut:({currentTarget:n,relatedTarget:o})=>{n.contains(o)||(n.open=!1)},onKeyDown:n=>{n.key!=="Escape"||!n.currentTarget.open||(n.currentTarget.open=!1,n.currentTarget.querySelector("summary")?.focus(),n.stopPropagation())},children:[c("summary",{children:t}),c("div",{tabIndex:-1,children:e})]})}function We({title:t,children:e}){return c("details",{class:"section",open:!0,children:[c("summary",{children:t}),e]})}function Wt({tabs:t}){let[e,n]=I([0]),o=e[0],r=s=>n([s,...e.filter(i=>i!==s)]);return c(A,{children:[c("div",{class:"tabs",role:"tablist",onKeyDown:s=>{let i={ArrowRight:1,ArrowLeft:t.length-1}[s.key];if(!i)return;let l=(o+i)%t.length;r(l),s.currentTarget.children[l].focus()},children:t.map(([s],i)=>c("button",{type:"button",role:"tab","aria-selected":i===o,tabIndex:i===o?0:-1,onClick:()=>r(i),children:s},s))}),t.map(([s,i],l)=>e.includes(l)&&c("div",{role:"tabpanel","aria-label":s,hidden:l!==o,children:i},s))]})}function Qe({text:t}){let[e,n]=I();return c("div",{class:"copyable",children:[c("code",{children:t}),c("button",{type:"button",onClick:async r=>{let a=r.currentTarget.previousElementSibling;try{await navigator.clipboard.writeText(t),n([t,"Copied"])}catch{getSelection()?.selectAllChildren(a),n([t,"Press Ctrl+C"])}},children:e?.[0]===t?e[1]:"Copy"})]})}var Oo=[[1e9,"s"],[1e6,"ms"],[1e3,"\xB5s"],[1,"ns"]],vi=[[2**40,"TiB"],[2**30,"GiB"],[2**20,"MiB"],[2**10,"KiB"],[1,"B"]],Ao=[[1e15,"P"],[1e12,"T"],[1e9,"G"],[1e6,"M"],[1e3,"k"],[1,""]],Eo=new Intl.NumberFormat("en-US",{maximumFractionDigits:1}),$o=new Intl.NumberFormat("en-US",{maximumSignificantDigits:3}),yi=new Intl.NumberFormat("en-US",{minimumSignificantDigits:3,maximumSignificantDigits:3}),et=t=>Number.isFinite(t);function Bt(t,e){return e.find(([n])=>Math.abs(t)>=n*.9995)??e[e.length-1]}function Lo(t,e){if(!et(t))return"\u2013";let[n,o]=Bt(t,e),r=Math.abs(t/n);return`${(t/n).toFixed(n===1||r>=99.95?0:r>=9.995?1:2)} ${o}`}var k=t=>Lo(t,Oo),fe=t=>Lo(t,vi),E=t=>et(t)?Eo.format(t):"\u2013",tt=(t,e)=>(et(t)&&t>0?"+":"")+e(t),oe=(t,e,n=`${e}s`)=>`${E(t)} ${t===1?e:n}`;function he(t){return et(t)?t>0&&t<5e-4?"<0.1%":`${(100*t).toFixed(1)}%`:"\u2013"}function Be(t){if(!et(t))return"\u2013";let e=Math.round((t-1)*1e3)/10;return t>=3?`${t.toFixed(1)}\xD7`:`${e>=0?"+":""}${e.toFixed(1)}%`}function xe(t,e,n=t){let[o,r]=Bt(Math.max(Math.abs(n),e),Oo),a=Math.max(0,Math.ceil(Math.log10(o/Math.max(e,1))-1e-9));return`${(t/o).toFixed(a)} ${r}`}function ee(t,e){if(!et(t))return"\u2013";if(e==="%")return`${t.toFixed(1)}%`;if(e==="byte")return fe(t);if(e==="KiB")return fe(t*1024);if(e==="ns")return k(t);if(e&&["byte/s","FLOP/s","FLOP","Hz"].includes(e)){let[o,r]=Bt(t,Ao);return`${t?yi.format(t/o):0} ${r}${e.replace("byte","B")}`}if(e?.endsWith("/s")&&Math.abs(t)>=1e6){let[o,r]=Bt(t,Ao);return`${$o.format(t/o)}${r} ${e}`}let n=Math.abs(t)>=100?Eo.format(Math.round(t)):$o.format(t);return e?`${n} ${e}`:n}function Ee(t,e){return t.length<=e?t:`${t.slice(0,e-1)}\u2026`}var je={name:"Kernel",op:"Op",range:"Range",module:"Module",line:"Line",stack:"Call site",stream:"Stream",device:"Device",rank:"Rank"};function wi(t){let{copy:e,duration:n}=t.work,o=t.dispatch.value;if(o!==null)return`Selected: one dispatch of ${k(ne(n[o]))}`;if(!t.isFiltered())return"";let{calls:r,total:a}=t.sums.value,[s,i]=[new Float64Array(2),new Float64Array(2)];t.groupMask().forEach((u,f)=>{u&&(s[e[f]]+=r[f],i[e[f]]+=a[f])});let l=(u,f,p)=>(i[u]?`${k(i[u])} in `:"")+oe(s[u],f,p);return`Selected: ${l(0,"kernel")}${s[1]?`, ${l(1,"copy","copies")}`:""}`}function Po({store:t}){let{work:e}=t,[n,o,r]=[t.span.value,t.subset.value,t.dispatch.value],a=Ze(()=>wi(t)).value,s=n?(n[1]-n[0])/100:0;return c("div",{class:"tools filters",children:[c(Dt,{search:t.search}),e.runtime.includes(1)&&c(ye,{label:"Hide the runtime's kernels",checked:t.hideRuntime.value,onChange:i=>{t.hideRuntime.value=i}}),Object.entries(t.picks.value).map(([i,l])=>{let u=e.dimensions[i].labels[l],f=["op","range","module"].includes(i)?`${i} ${u}`:u;return c(we,{text:f,onClear:()=>t.pick(i,null)},i)}),n&&c(we,{text:`running from ${xe(n[0],s,n[1])} to ${xe(n[1],s)}`,onClear:()=>{t.span.value=null}}),o&&c(we,{text:o.text,onClear:()=>{t.subset.value=null}}),r!==null&&c(we,{text:`${t.labelOf("name",r)}, id ${e.dispatches?.id[r]}`,onClear:()=>{t.dispatch.value=null}}),c("small",{class:"end",role:"status",children:a})]})}function Ro({value:t}){return c("span",{class:"share",children:[he(t),c("span",{class:"bar",children:c("i",{style:{width:`${100*(t||0)}%`}})})]})}function jt({counts:t,label:e}){let n=Math.max(...t),o=Array.from(t,(r,a)=>r?`M${a} 16v-${1.5+14.5*r/n}h.85V16z`:"");return c("svg",{class:"histogram",viewBox:`0 0 ${t.length} 16`,preserveAspectRatio:"none",role:"img",children:[c("title",{children:e}),c("path",{d:o.join("")})]})}function de({label:t,full:e,colour:n}){return c("span",{class:"name",title:Ee(e??t,600),children:[n&&c("i",{class:"swatch",style:{background:n}}),t]})}function ke({warnings:t}){return c(A,{children:t.map(([e,n])=>c("p",{class:"warning",children:[c("b",{children:[e,":"]})," ",n]},e+n))})}function Kt({tiles:t}){return c("dl",{class:"tiles",children:t.map(({label:e,value:n,note:o})=>c("div",{children:[c("dt",{children:e}),c("dd",{children:[c("b",{children:n})," ",c("small",{children:o})]})]},e))})}function be({facts:t}){return c("dl",{class:"facts",children:t.map(([e,n])=>c("div",{children:[c("dt",{children:e}),c("dd",{children:n})]},e))})}function re({state:t}){return t.error?c(ke,{warnings:[["Could not load",t.error]]}):c("p",{class:"empty",children:"Loading\u2026"})}function zt({tip:t,width:e}){if(!t)return null;let n=t.x>Math.max(e/2,e-320)?{right:`${e-t.x+12}px`}:{left:`${t.x+12}px`};return c("div",{class:"tooltip",role:"tooltip",style:{...n,top:`${t.y+14}px`},children:[c("b",{children:Ee(t.lines[0],160)}),t.lines.slice(1).map(o=>c("div",{children:Ee(o,200)},o))]})}function Le(t){let[e,n]=I(0),[o,r]=I(0);return Ie(()=>{let a=t.current;if(!a)return;let s=()=>{a.clientWidth&&(n(a.clientWidth),r(a.clientHeight))},i=new ResizeObserver(()=>requestAnimationFrame(s));return i.observe(a),s(),()=>i.disconnect()},[t]),[e,o]}var ge=26,No=8e6,$n=560,xi=17,ki=t=>Math.ceil(8.3*t.length-4*(t.match(/[ ,.]/g)?.length??0));function Si(t,e,n){let o=e.map(({title:a,width:s,narrow:i,grows:l})=>Math.max(t<$n?i??(l?Math.min(s,140):s):s,n.get(a)??0)),r=t;for(let a of o){if(a>r){o[Math.max(e.findIndex(({text:s})=>s),0)]+=r<t?r:0;break}r-=a}return o}function z({label:t,rows:e,most:n=10,chosen:o,reveal:r,onChoose:a,...s}){let i=uo(),l=ae(null),[u,f]=Le(l),[p,h]=I(s.sort),[m,d]=I(0),[y,g]=I(0),_=ae(new Map).current,b=u<$n?[...s.columns].sort((M,N)=>+!!M.minor-+!!N.minor):s.columns,x=b.find(M=>M.title===p?.title)?.key,C=$(()=>x&&p?Tn(e,x,p.descending):e,[e,p,!x]),v=Math.max(f-ge,Math.min(C.length,n)*ge),L=Math.min(C.length*ge,No),F=L<No?1:(C.length*ge-v)/(L-v),U=Math.min(m,Math.max(L-v,0)),O=Math.max(Math.floor(U*F/ge)-4,0),W=Array.from(C.subarray(O,O+Math.ceil(v/ge)+9)),j=Math.min(y,C.length-1),D=M=>{let N=Math.max(0,Math.min(M,C.length-1));g(N);let[me,Me]=[Math.ceil(((N+1)*ge-v)/F),Math.floor(N*ge/F)];l.current&&(l.current.scrollTop=Math.min(Math.max(U,me),Me))};Ie(()=>{let M=r===void 0?-1:C.indexOf(r);M>=0&&D(M)},[r]);let Z=M=>{if(M.target!==M.currentTarget)return;let N={ArrowDown:1,ArrowUp:-1,PageDown:n,PageUp:-n,End:1/0,Home:-1/0};if(M.key in N)D(j+N[M.key]);else if((M.key==="Enter"||M.key===" ")&&!M.shiftKey&&j>=0)a?.(C[j]);else return;M.preventDefault(),M.stopPropagation()},K=({title:M,text:N})=>{h({title:M,descending:p?.title===M?!p.descending:!N}),D(0)},ue=W.map(M=>b.map(N=>N.cell(M)));b.forEach(({title:M,text:N},me)=>{for(let{[me]:Me}of N?[]:ue)typeof Me=="string"&&_.set(M,Math.max(_.get(M)??0,ki(Me)+xi))});let Y=Si(u,b,_),it={"--columns":b.map(({grows:M},N)=>M?`minmax(${Y[N]}px,${M}fr)`:`${Y[N]}px`).join(" "),"--least":`${Y.reduce((M,N)=>M+N,0)}px`,maxHeight:`${(n+1.5)*ge}px`};return c("div",{class:`table${a?" choosable":""}${u<$n?" narrow":""}`,role:"grid","aria-label":t,"aria-rowcount":C.length+1,"aria-activedescendant":j>=O&&j<O+W.length?`${i}-${j}`:void 0,tabIndex:0,ref:l,style:it,onScroll:M=>d(M.currentTarget.scrollTop),onKeyDown:Z,children:[c("div",{class:"head",role:"row",children:b.map(M=>{let N=p?.title!==M.title?void 0:p.descending?"descending":"ascending";return c("div",{role:"columnheader","aria-sort":N,class:M.text?"text":"",title:M.hint,children:M.key?c("button",{type:"button",onClick:()=>K(M),children:[M.colour&&c("i",{class:"swatch",style:{background:M.colour}}),M.title]}):M.title},M.title)})}),c("div",{class:"body",role:"rowgroup",style:{height:`${L}px`},children:W.map((M,N)=>c("div",{id:`${i}-${O+N}`,role:"row","aria-rowindex":O+N+2,"aria-selected":o?.(M),class:O+N===j?"active":"",style:{top:`${U+(O+N)*ge-U*F}px`},onClick:()=>{g(O+N),a?.(M)},children:b.map((me,Me)=>c("div",{role:"gridcell",class:me.text?"text":"",children:ue[N][Me]},me.title))},M))}),!C.length&&c("p",{class:"empty",children:s.empty??"Nothing matches."})]})}function S(t,e,n,o=78){return{title:t,width:o,key:e,cell:r=>n(e(r))}}function G(t,e,n,o=0){return{title:t,width:n,grows:o,text:!0,key:e,cell:r=>c("span",{title:e(r),children:e(r)})}}function Vt({about:t}){return c("details",{class:"section",children:[c("summary",{children:"How these traces were made"}),c("div",{class:"panes",children:t.origins.map(({label:e,facts:n})=>c("div",{children:[c("h3",{children:e}),c(be,{facts:n})]},e))})]})}var Fo={...je,counters:"Counter"},Io={slower:"worse",faster:"better"};function Ci(t,e){let[n,o,r]=[H(Object.keys(e.tables)[0]??"name"),H(Nt),H(!1)],a=H(null),s=i=>{let l=$e(o.value);return(!l||[i.label,i.name,i.counter].some(f=>f&&l(f)))&&!(r.value&&["same","uncertain"].includes(i.verdict))};return ce(()=>{let i=e.tables[n.value]??[],l=a.value&&i.includes(a.value)?a.value:null;t.select({key:n.value},()=>Uint8Array.from(i,u=>Number(l?u===l:s(u))))}),{key:n,search:o,changedOnly:r,picked:a,passes:s}}var Uo=({low:t,high:e})=>t===null?"\u2013":`${Be(t)} to ${Be(e)}`;function Mi({row:t,reach:e}){let n=s=>50+47*Math.max(-1,Math.min(Math.log(s)/e,1)),{ratio:o,low:r,high:a}=t;return c("span",{class:`scale ${Io[t.verdict]??"faint"}`,children:[c("i",{class:"zero",style:{left:"50%"}}),r!==null&&a!==null&&c("i",{class:"interval",style:{left:`${n(r)}%`,width:`${n(a)-n(r)}%`}}),o!==null&&c("i",{class:"point",style:{left:`${n(o)}%`}})]})}function Ti(t,e){let n=Math.min(e.reduce((i,{ratio:l})=>Math.max(i,1.2*Math.abs(Math.log(l||1))),Math.log(1.25)),Math.log(8)),o=(i,l)=>t==="counters"?{...S(i,u=>e[u][l],String,120),cell:u=>ee(e[u][l],e[u].unit)}:S(i,u=>e[u][`calls_${l}`]?e[u][`${l}_ns`]:null,k),r=i=>[...new Set([e[i].calls_before,e[i].calls_after].map(E))].join(" \u2192 "),a=[{...G(t==="counters"?"Kernel":Fo[t],i=>e[i].label,170,4),cell:i=>c(de,{label:e[i].label,full:e[i].name})},t==="counters"?G("Counter",i=>e[i].counter??"",160,2):{title:"Calls",width:84,key:i=>e[i].calls_after,cell:r},o("Before","before"),o("After","after"),...t==="counters"?[]:[S("Effect",i=>e[i].effect_ns,i=>tt(i,k),82)],S(t==="counters"?"Change":"Per call",i=>e[i].ratio,Be,72),{title:`${Be(Math.exp(-n))} \u2026 ${Be(Math.exp(n))}`,hint:"The ratio and its 95% interval, on a logarithmic scale. What lies beyond is drawn at the edge.",width:130,grows:1,cell:i=>c(Mi,{row:e[i],reach:n})},{title:"95% interval",width:144,cell:i=>Uo(e[i])},{...G("Verdict",i=>e[i].verdict,84),cell:i=>c("span",{class:Io[e[i].verdict],title:e[i].note??void 0,children:e[i].direction??e[i].verdict})}],s=["Counter","Change","Per call","Verdict"];return a.map((i,l)=>({...i,minor:l>0&&!s.includes(i.title)}))}function Do({link:t,about:e,part:n}){let{key:o,search:r,changedOnly:a,picked:s,passes:i}=t.once("state",()=>Ci(t,e)),{total:l}=e,u=e.tables[o.value]??[],f=$(()=>V(u.length).filter(d=>i(u[d])),[u,r.value,a.value]),p=l.before_ns&&l.after_ns?l.after_ns/l.before_ns:null,h=[{label:"Before",value:k(l.before_ns),note:oe(l.calls_before,"kernel")},{label:"After",value:k(l.after_ns),note:oe(l.calls_after,"kernel")},{label:"Change",value:Be(p),note:Uo(l)},{label:"Verdict",value:l.verdict,note:l.note??""}],m=s.value&&u.includes(s.value)?s.value:null;return c(A,{children:[c("p",{class:"faint",children:e.sources.join(" \xB7 ")}),n!=="ratios"&&c(Kt,{tiles:h}),c(ke,{warnings:e.warnings}),n!=="ratios"&&e.paragraphs.map(d=>c("p",{class:"prose",children:d.join(" ")},d)),n!=="overview"&&c(A,{children:[c("div",{class:"tools",children:[c(Dt,{search:r}),c(Oe,{label:"Compare by",value:o.value,options:Object.keys(e.tables).map(d=>[d,Fo[d]]),onChange:d=>{o.value=d}}),c(ye,{label:"Only what changed",checked:a.value,onChange:d=>{a.value=d}})]}),c(z,{label:"Ratios",rows:f,columns:Ti(o.value,u),most:16,chosen:d=>u[d]===m,onChoose:d=>{s.value=u[d]===m?null:u[d]}}),m&&c("section",{class:"details","aria-label":"Details",children:[c(Qe,{text:m.name??m.label}),m.note&&c("p",{children:["Note: ",m.note,"."]})]})]}),!n&&c(Vt,{about:e})]})}var Ai=250;function Wo(t,e){let[n,o]=[new Float64Array(e.length),new Float64Array(e.length)],r=new Float64Array(e.length+1),a=t.busy??t.duration;for(let s=0;s<e.length;s++)n[s]=t.start[e[s]],o[s]=n[s]+t.duration[e[s]],r[s+1]=r[s]+Math.min(a[e[s]],t.duration[e[s]]);return{spans:e,starts:n,ends:o,busy:r}}function nt(t,e,n){let{start:o,duration:r}=t,a=e.map(()=>[]),s=e.map(()=>[]),i=[],l=new Int32Array(o.length).fill(-1);for(let f=0;f<o.length;f++){let p=n(f);if(p<0)continue;let h=a[p],m=0;for(;m<h.length&&m<Ai&&h[m]>o[f];)m++;m===h.length&&s[p].push(i.push(0)-1),h[m]=o[f]+r[f],l[f]=s[p][m],i[l[f]]++}let u=i.map(f=>new Int32Array(f));i.fill(0);for(let f=0;f<l.length;f++)l[f]>=0&&(u[l[f]][i[l[f]]++]=f);return e.map((f,p)=>({label:f,place:p,layer:t,rows:s[p].map(h=>Wo(t,u[h]))})).filter(f=>f.rows.length)}function On(t){let[e,n]=[0,0];for(let o of t.value)[e,n]=[Math.min(e,o),Math.max(n,o)];return{label:t.label,track:t,low:e,high:n}}var Ho=new WeakMap;function Bo(t,e,n){let o=Ho.get(e);if(o?.mask!==n){let r=new Int32Array(e.spans.length),a=0;for(let s=0;s<r.length;s++)n[e.spans[s]]&&(r[a++]=e.spans[s]);o={mask:n,row:a===r.length?e:Wo(t,r.slice(0,a))},Ho.set(e,o)}return o.row}function ot(t){let[e,n]=[1/0,-1/0];for(let o of t)for(let{starts:r,ends:a}of"rows"in o?o.rows:[{starts:o.track.start,ends:o.track.end}])[e,n]=[Math.min(e,r[0]),Math.max(n,a[a.length-1])];return e<=n?[e,Math.max(n,e+1)]:[0,1]}function jo({starts:t,ends:e,busy:n},o){let r=te(e,o);return r===e.length||t[r]>=o?n[r]:n[r]+(n[r+1]-n[r])*(o-t[r])/(e[r]-t[r])}function qt({starts:t,ends:e},n){let o=te(e,n),r=o<e.length?Math.max(t[o]-n,0):1/0,a=o>0?n-e[o-1]:1/0;return r<=a?[o,r]:[o-1,a]}var rt=H(!1),$i=["#77aadd","#ee8866","#44bb99","#eedd88","#ffaabb","#99ddff","#bbcc33","#c39bd3"],Ko=["#97a3b4","#adb7c4"],zo=["#c3d3e6","#d5cde4","#c5ddd6","#e3d8c4"],Oi=["#3d4f66","#504766","#38574f","#5c523f"],Gt="#b99a6b",dt="#ee7733",Se=t=>$i[t]??Ko[t%Ko.length],Xt=t=>(rt.peek()?Oi:zo)[t%zo.length];function Yt(t){let e=0;for(let n=0;n<t.length;n++)e=e*31+t.charCodeAt(n)>>>0;return e}function X(){return rt.value?{text:"#e4e6ea",faint:"#9aa1ac",line:"#8884",grid:"#8882",accent:"#6cb0f5"}:{text:"#1d2330",faint:"#626b7a",line:"#8884",grid:"#8882",accent:"#2368b8"}}function Vo(t,e){let n=()=>{let[s,i,l]=(getComputedStyle(t).color.match(/[\d.]+/g)??[]).map(Number);l!==void 0&&(rt.value=s+i+l>384)},o=rt.subscribe(s=>e.toggleAttribute("data-dark",s)),r=new MutationObserver(n);for(let s of[document.body,document.documentElement])r.observe(s,{attributes:!0});let a=matchMedia("(prefers-color-scheme: dark)");return a.addEventListener("change",n),document.addEventListener("load",n,!0),n(),()=>{o(),r.disconnect(),a.removeEventListener("change",n),document.removeEventListener("load",n,!0)}}var _e=22,En=38,bt=6,qo=3,Jt=t=>"rows"in t&&!!t.layer.pale&&t.rows.length>qo+1,gt=class{lanes=[];rows=[];height;constructor(e,n=()=>!1){let o=_e;for(let r of e){let a=En,s;if("rows"in r){let i=r.layer.pale?17:22,l=Jt(r)&&n(r)?r.rows.slice(0,qo):r.rows;Jt(r)&&(s=r.rows.length-l.length),this.rows.push(...l.map((u,f)=>({lane:r,row:u,top:o+bt/2+f*i,height:i-1}))),a=l.length*i}this.lanes.push({lane:r,top:o,height:a+bt,hidden:s}),o+=a+bt}this.height=o}find({layer:e,span:n}){for(let o of this.rows){if(o.lane.layer!==e)continue;let r=te(o.row.spans,n-1);if(o.row.spans[r]===n)return[o,r]}return null}},Pe=class{constructor(e,n){this.view=e;this.width=n;this.left=Math.round(Math.min(176,n*.26)),this.perUnit=(n-this.left)/(e[1]-e[0])}view;width;left;perUnit;x(e){return this.left+(e-this.view[0])*this.perUnit}time(e){return this.view[0]+(e-this.left)/this.perUnit}},Go=20;function Ce(t,e,n){let o=Math.min(Math.max(n,Go),t[1]-t[0]),r=Math.max(t[0],Math.min(e,t[1]-o));return[r,r+o]}function _t(t,[e,n],o,r){let a=Math.max((n-e)*o,Go);return Ce(t,r-(r-e)*a/(n-e),a)}function Zt([t,e],n){return[t-(e-t)*n,e+(e-t)*n]}var Xo=[["Drag","select a span"],["Shift + drag","pan"],["Wheel","zoom, after a click (Ctrl: always)"],["Double click, F","zoom to the event or span"],["W, S or +, \u2212","zoom"],["A, D","pan"],["0","show all"],["Arrows","move from event to event"],["Enter","select that event"],["M","select the span in sight"],["E, or a click on a name","unfold or fold nested ranges"],["Esc","clear the selection"]],vt=({layer:t,span:e})=>[t.start[e],t.start[e]+t.duration[e]];function ze(t,e,n){let[o,r]=Zt(e,n);return Ce(t,o,r-o)}function Ln(t,{bounds:e,home:n,view:o,span:r,cursor:a}){let s=o[1]-o[0],i=a?a.layer.start[a.span]:NaN,l=i>=o[0]&&i<=o[1]?i:o[0]+s/2;return["w","+","="].includes(t)?_t(e,o,1/1.5,l):["s","-"].includes(t)?_t(e,o,1.5,l):t==="a"||t==="d"?Ce(e,o[0]+(t==="a"?-s:s)/5,s):t==="f"?r?ze(e,r,.05):a?ze(e,vt(a),1):o:t==="0"?n:null}function Yo(t,{stack:e,view:n,cursor:o}){let r={arrowleft:-1,arrowright:1}[t]??0,a={arrowup:-1,arrowdown:1}[t]??0;if(!r&&!a||!e.rows.length)return null;let s=o&&e.find(o),{lane:i,row:l}=s?e.rows[e.rows.indexOf(s[0])+a]??s[0]:e.rows[0],u=s&&r?s[1]+r:qt(l,s?s[0].row.starts[s[1]]:n[0])[0];return{layer:i.layer,span:l.spans[Math.max(0,Math.min(u,l.spans.length-1))]}}var Ei='11px system-ui, "Liberation Sans", sans-serif',Li=6.2;function Qo(t,e,n){let[o,r]=[Math.round(e*devicePixelRatio),Math.round(n*devicePixelRatio)];(t.width!==o||t.height!==r)&&([t.width,t.height]=[o,r]);let a=t.getContext("2d");return a.setTransform(devicePixelRatio,0,0,devicePixelRatio,0,0),a.clearRect(0,0,e,n),a.font=Ei,a.textBaseline="middle",a}function Jo(t,e,n,o){t.save(),t.beginPath(),t.rect(e,_e,n.scale.width,n.height),t.clip(),t.translate(0,-n.scroll),o(),t.restore()}function er(t,e){let{stack:n,scale:o,scroll:r,height:a}=e,s=Qo(t,o.width,a),i=l=>l.top+l.height>r+_e&&l.top<r+a;Ri(s,e),Jo(s,0,e,()=>{for(let{lane:l,top:u,height:f,hidden:p}of n.lanes.filter(i)){s.fillStyle=X().grid,s.fillRect(0,u+f-1,o.width,1);let h=Math.min(Math.max(u,r+_e)+13,u+f-11);if(s.fillStyle="rows"in l&&l.layer.pale?X().faint:X().text,s.fillText(Pi(s,l.label,o.left-8),0,h),p!==void 0&&(s.fillStyle=X().accent,s.fillText(p?`\u25B8 ${p} more levels`:"\u25BE fold",0,h+17,o.left-8)),"rows"in l)continue;s.fillStyle=X().faint;let m=ee(l.high,l.track.unit);s.fillText(`${o.left<130?"\u2264":"up to"} ${m}`,0,u+29,o.left-8)}}),Jo(s,o.left,e,()=>{for(let l of n.rows.filter(i)){let u=e.masks.get(l.lane.layer),f=u?Bo(l.lane.layer,l.row,u):l.row;f!==l.row&&Zo(s,o,l,l.row,.2),Zo(s,o,l,f,1)}for(let{lane:l,top:u}of n.lanes.filter(i))"track"in l&&Ni(s,o,l,u);for(let l of e.outlined)Fi(s,e,l);for(let[l,u]of e.arrows)Ii(s,e,l,u)}),e.span&&Ui(s,o,e.span,a)}function Pi(t,e,n){if(t.measureText(e).width<=n)return e;let o=e.replace(/\b(rank|pid|thread|stream|queue) (?=-?\d)/g,a=>a[0]).replaceAll(" \xB7 "," "),r=o;for(let a=Math.min(o.length>>1,24);a>0&&t.measureText(r).width>n;a--)r=`${o.slice(0,a-1)}\u2026${o.slice(-a)}`;return r}function Ri(t,{scale:e,height:n,tick:o}){let[r,a]=e.view,s=Math.max(100/e.perUnit,1),i=10**Math.floor(Math.log10(s)),l=i*([1,2,5].find(f=>i*f>=s)??10),u=Math.max(Math.abs(r),Math.abs(a));for(let f=Math.ceil(r/l);f*l<=a;f++){let p=Math.round(e.x(f*l));t.fillStyle=X().grid,t.fillRect(p,5,1,n);let h=o(f*l,l,u);t.fillStyle=X().faint,p+4+t.measureText(h).width<e.width&&t.fillText(h,p+4,_e/2+1)}t.fillStyle=X().line,t.fillRect(0,_e-1,e.width,1)}function Zo(t,e,{lane:n,top:o,height:r},a,s){let{layer:i}=n,{spans:l,starts:u,ends:f,busy:p}=a,h=i.pale||s<1?X().text:"#14181f",m=te(f,e.view[0]);for(;m<l.length&&u[m]<=e.view[1];){let[d,y]=[e.x(u[m]),e.x(f[m])];if(y-d<1.5){let b=Math.floor(d),x=Math.max(te(f,e.time(b+1),m),m+1),C=te(p,(p[m]+p[x])/2,m+1,x)-1;t.globalAlpha=s*Math.min(1,.65+.35*(p[x]-p[m])*e.perUnit),t.fillStyle=i.colour(l[C]),t.fillRect(b,o,1,r),m=x;continue}let g=Math.max(d,e.left),_=Math.min(y,e.width)-g;if(t.globalAlpha=s*(.3+.7*(p[m+1]-p[m])/(f[m]-u[m])),t.fillStyle=i.colour(l[m]),t.fillRect(g,o,_>4?_-.6:_,r),_>32){t.globalAlpha=Math.max(s,.35),t.fillStyle=h;let b=i.count?.[l[m]]??1,x=b>1?`${E(b)} merged`:i.label(l[m]);t.fillText(Ee(x,Math.floor((_-6)/Li)),g+3,o+r/2+.5,_-5)}m++}t.globalAlpha=1}function Ni(t,e,{track:n,low:o,high:r},a){let{start:s,end:i,value:l}=n,u=new Float64Array(Math.ceil(e.width)).fill(-1/0),f=n.notes.length>0;for(let h=Math.max(te(s,e.view[0])-1,0);h<s.length&&s[h]<=e.view[1];h++){let m=i[h]>s[h]&&!f?i[h]:s[h+1]??i[h],d=Math.min(Math.max(Math.ceil(e.x(m))-1,Math.floor(e.x(s[h]))),u.length-1);for(let y=Math.max(Math.floor(e.x(s[h])),e.left);y<=d;y++)u[y]=Math.max(u[y],l[h])}let p=h=>a+bt/2+En*(1-(h-o)/(r-o||1));t.fillStyle=X().accent,u.forEach((h,m)=>{if(h===-1/0)return;t.globalAlpha=.25,t.fillRect(m,p(h),1,p(0)-p(h)),t.globalAlpha=1;let d=p(Number.isFinite(u[m-1])?u[m-1]:h);t.fillRect(m,Math.min(p(h),d)-.5,1,Math.abs(p(h)-d)+1)})}function Pn({stack:t,scale:e},n){let o=t.find(n);if(!o)return null;let[{row:r,top:a,height:s},i]=o;return{left:e.x(r.starts[i]),right:e.x(r.ends[i]),top:a,height:s}}function Fi(t,e,n){let o=Pn(e,n);if(!o)return;let[r,a]=[Math.max(o.left,-9),Math.min(o.right,e.scale.width+9)];a<r||(t.strokeStyle=X().text,t.lineWidth=1.5,t.strokeRect(r,o.top,Math.max(a-r,1),o.height))}function Ii(t,e,n,o){let[r,a]=[Pn(e,n),Pn(e,o)];if(!r||!a)return;let s=p=>Math.max(-1e5,Math.min(p,1e5)),[i,l,u,f]=[s(r.left),r.top+r.height/2,s(a.left),a.top+a.height/2];t.strokeStyle=t.fillStyle=X().text,t.lineWidth=1.2,t.beginPath(),t.moveTo(i,l),t.bezierCurveTo(i+24,l,u-36,f,u-5,f),t.stroke(),t.fill(new Path2D(`M${u} ${f}l-7 -4v8z`))}function Ui(t,e,[n,o],r){let[a,s]=[Math.max(e.x(n),e.left),Math.min(e.x(o),e.width)];if(!(s<a)){t.fillStyle=X().accent,t.globalAlpha=.12,t.fillRect(a,0,s-a,r),t.globalAlpha=1;for(let i of[e.x(n),e.x(o)])i>=e.left&&t.fillRect(i-.5,0,1,r)}}function tr(t,e,n){let o=new Pe(e,n),r=new Float64Array(Math.max(Math.floor(n),0));for(let{lane:a,row:s}of t.rows){if(a.layer.pale)continue;let i=0;for(let l=o.left;l<r.length;l++){let u=jo(s,o.time(l+1));r[l]=Math.max(r[l],(u-i)*o.perUnit),i=u}}return r}function nr(t,e,n,o){let r=t.clientHeight,a=Qo(t,e.width,r);a.fillStyle=X().faint,a.fillText("whole trace",0,r/2),a.globalAlpha=.5,a.beginPath(),n.forEach((l,u)=>{l>0&&a.rect(u,r-2,1,-1-l*(r-6))}),a.fill();let[s,i]=[e.x(o[0]),Math.max((o[1]-o[0])*e.perUnit,3)];a.fillStyle=a.strokeStyle=X().accent,a.globalAlpha=.1,a.fillRect(s,0,i,r),a.globalAlpha=.8,a.strokeRect(s+.5,.5,i-1,r-1),a.globalAlpha=1}function Qt({lanes:t,extent:e,span:n,chosen:o,tick:r=xe,...a}){let s=ae(null),i=ae(null),l=ae(null),u=ae(null),[f,p]=Le(s),h=$(()=>new gt(t).height>a.tallest,[t,a.tallest]),[m,d]=I(new Map),y=$(()=>new gt(t,w=>m.get(w)??h),[t,m,h]),g=w=>{let T=!w.some(R=>Jt(R)&&(m.get(R)??h));d(new Map([...m,...w.map(R=>[R,T])]))},_=$(()=>Zt(ot(t),.01),[t]),b=$(()=>tr(y,_,f),[y,_,f]),x=ze(_,e,.01),[C,v]=I(null),[L,F]=I(0),[U,O]=I(null),[W,j]=I(null),[D,Z]=I(null),K=C??x,ue=K[1]-K[0],Y=new Pe(K,f),it={stack:y,bounds:_,home:x,view:K,span:n,cursor:D??o};X(),Ie(()=>{if(!f||!i.current||!l.current)return;let w=[o,D,W?.mark].filter(R=>!!R),T=w.flatMap(R=>a.arrows?.(R)??[]);er(i.current,{stack:y,scale:Y,scroll:L,height:p,masks:a.masks,span:U??n,outlined:w,arrows:T,tick:r}),nr(l.current,new Pe(_,f),b,K)});let M=(w,T)=>{let[R,ie]=vt(w);T&&(ie-R)*Y.perUnit<2?v(ze(_,[R,ie],12)):(ie<K[0]||R>K[1])&&v(Ce(_,R-ue/2,ue));let Te=y.find(w)?.[0];Te&&s.current&&(s.current.scrollTop=Math.min(Math.max(L,Te.top+Te.height+4-p),Te.top-_e-4))};Xe(()=>{n&&(n[1]<K[0]||n[0]>K[1])&&v(ze(_,n,.05))},[n]),Xe(()=>{let w=[D,W?.mark].some(T=>T?.span===o?.span&&T?.layer===o?.layer);o&&!w&&M(o,!0)},[o?.layer,o?.span]);let N=w=>T=>w>_e&&w+L>=T.top&&w+L<=T.top+T.height,me=({offsetX:w,offsetY:T})=>{let[R,ie]=[y.lanes.find(N(T))?.lane,y.rows.find(N(T))],Te={x:w,y:T+(s.current?.offsetTop??0),mark:null};if(R&&w<Y.left)return{...Te,lines:[R.label]};if(R&&"track"in R){let{start:cn,value:zr,unit:Vr,notes:qr}=R.track,yt=te(cn,Y.time(w))-1;return yt<0?null:{...Te,lines:[R.label,`${ee(zr[yt],Vr)} at ${r(cn[yt],ue/1e3,cn[yt])}`,...qr]}}if(!ie)return null;let[jr,Kr]=qt(ie.row,Y.time(w)),ln={layer:ie.lane.layer,span:ie.row.spans[jr]};return Kr*Y.perUnit>3?null:{...Te,mark:ln,lines:ln.layer.describe(ln.span)}},Me=w=>{if(w.button>1)return;if(w.offsetX<Y.left)return g(y.lanes.filter(N(w.offsetY)).map(({lane:R})=>R));i.current?.setPointerCapture(w.pointerId);let T=w.shiftKey||w.button===1||w.pointerType==="touch";u.current={x:w.offsetX,view:K,pans:T,moved:!1}},Un=(w,T)=>{let R=[T,Math.max(Y.left,Math.min(w,f))].map(ie=>Math.round(Y.time(ie)));return[Math.min(...R),Math.max(...R)]},Dr=w=>{let T=u.current;if(T&&(T.moved||=Math.abs(w.offsetX-T.x)>3),!T?.moved)return j(me(w));j(null),T.pans?v(Ce(_,T.view[0]+(T.x-w.offsetX)/Y.perUnit,ue)):O(Un(w.offsetX,T.x))},Dn=()=>{u.current=null,O(null)},Hr=w=>{let T=u.current;Dn(),Z(null),T&&!T.moved?a.onChoose(me(w)?.mark??null):T&&!T.pans&&a.onSpan(Un(w.offsetX,T.x))},Wr=w=>{if(w.offsetX<Y.left)return;let T=w.deltaMode?30:1,R=w.shiftKey?w.deltaX||w.deltaY:Math.abs(w.deltaX)>Math.abs(w.deltaY)?w.deltaX:0;if(R)v(Ce(_,K[0]+R*T/Y.perUnit,ue));else if(w.ctrlKey||w.metaKey||s.current?.matches(":focus")){let ie=Math.max(-1,Math.min(w.deltaY*T/(w.ctrlKey?50:100),1));v(_t(_,K,1.4**ie,Y.time(w.offsetX)))}else return;j(null),w.preventDefault()},Br=w=>{if(w.ctrlKey||w.metaKey||w.altKey)return;let T=w.key.toLowerCase(),[R,ie]=[Ln(T,it),Yo(T,it)];if(R)v(R);else if(ie)Z(ie),M(ie,!1);else if(T==="enter"&&D&&!w.shiftKey)a.onChoose(D);else if(T==="e")g(t);else if(T==="m")a.onSpan([Math.round(K[0]),Math.round(K[1])]);else return;j(null),w.preventDefault(),w.stopPropagation()},Hn=w=>{w.type==="pointerdown"&&l.current?.setPointerCapture(w.pointerId),w.buttons&&v(Ce(_,new Pe(_,f).time(w.offsetX)-ue/2,ue))},Wn=D&&y.find(D)?.[0],Bn=D&&Wn&&{x:Math.max(Y.left,Math.min(Y.x(vt(D)[0]),f)),y:Wn.top+8-L+(s.current?.offsetTop??0),lines:D.layer.describe(D.span)},sn=(w,T,R)=>c("button",{type:"button","aria-label":T,title:T,onClick:()=>v(Ln(w,it)),children:R});return c("div",{class:"timeline",children:[c("div",{class:"tools",children:[c("small",{class:"window",children:U?`${k(U[1]-U[0])} selected`:`${r(K[0],ue/100,K[1])} to ${r(K[1],ue/100,K[1])}`}),c("span",{class:"buttons",children:[sn("+","Zoom in","+"),sn("-","Zoom out","\u2212"),sn("0","Show all","All"),c(Ht,{label:"Keys",children:c(be,{facts:Xo})})]})]}),c("canvas",{class:"minimap",ref:l,style:{width:`${f}px`},onPointerDown:Hn,onPointerMove:Hn}),c("div",{class:"lanes",role:"application","aria-label":a.label,tabIndex:0,ref:s,style:{height:`${Math.min(y.height,a.tallest)+1}px`,maxHeight:`${y.height+1}px`},onScroll:w=>F(w.currentTarget.scrollTop),onKeyDown:Br,onBlur:()=>Z(null),children:c("div",{style:{height:`${y.height}px`},children:c("canvas",{ref:i,style:{height:`${p}px`},onPointerDown:Me,onPointerMove:Dr,onPointerUp:Hr,onPointerCancel:Dn,onPointerLeave:()=>j(null),onDblClick:w=>{let T=me(w)?.mark;v(T?ze(_,vt(T),.3):x)},onWheel:Wr})})}),c(zt,{tip:W??Bn??null,width:f}),c("div",{class:"spoken","aria-live":"polite",children:Bn?.lines.join(". ")})]})}var or=Se(0),rr=Se(3);function Di(t,e){let{traces:n,name:o,cause:r,configDiffers:a}=t,s=Float64Array.from(o,(g,_)=>Math.max(...n.map(({duration:b})=>b[_]))),i=s.filter(g=>g>0),l=i.length?i.reduce((g,_)=>g+_,0)/i.length:1e3,u=new Float64Array(o.length);for(let g=0;g<o.length;g++)s[g]<=0&&(s[g]=l),g&&(u[g]=u[g-1]+s[g-1]);let f=g=>t.labels[o[g]],p=g=>[f(g),...n.map(({id:_,duration:b},x)=>`${e[x]}: ${_[g]<0?"missing":`${k(ne(b[g]))}, id ${_[g]}`}`),...r[g]<0?[]:[`cause: ${t.causes[r[g]]}`],...a[g]?["launched differently"]:[]],h=g=>n.some(({id:_})=>_[g]<0),m=g=>h(g)?dt:a[g]?rr:or,d=n.flatMap(({id:g,duration:_},b)=>{let x={start:u,duration:s.map((C,v)=>_[v]<0?C:_[v]),label:f,describe:p,colour:m};return nt(x,[e[b]],C=>g[C]<0?-1:0)}),y={start:u,duration:s,describe:p,colour:m,label:g=>t.causes[r[g]]??""};return d.push(...nt(y,["not in every trace"],g=>h(g)?0:-1)),{lanes:d,start:u,widths:s,extent:ot(d)}}function ir({link:t,aligned:e,labels:n,selection:o}){let{lanes:r,start:a,widths:s,extent:i}=t.once("lanes",()=>Di(e,n)),[l,u,f]=[o.name.value?.name,o.cause.value,o.stretch.value],p=$(()=>{if(!l&&!u)return null;let[d,y]=[e.names.indexOf(l??""),e.causes.indexOf(u??"")];return Uint8Array.from(e.name,(g,_)=>+((!l||g===d)&&(!u||y>=0&&e.cause[_]===y)))},[e,l,u]),h=(d,y)=>{o.stretch.value=y<d?null:{first:d,last:y,span:[a[d],a[y]+s[y]],count:a.length}},m=[[or,"in every trace"],[dt,"missing from some"],[rr,"launched differently"]];return c(A,{children:[c(Qt,{label:"Aligned dispatches",lanes:r,extent:i,masks:new Map(r.map(({layer:d})=>[d,p])),span:f?.span??null,chosen:null,tallest:300,onSpan:([d,y])=>h(Math.max(te(a,d)-1,0),te(a,y)-1),onChoose:d=>h(d?.span??0,d?.span??-1)}),c("div",{class:"tools faint",children:[m.map(([d,y])=>c("span",{children:[c("i",{class:"swatch",style:{background:d}}),y]},y)),c("span",{children:["Dispatches lie end to end, without the gaps between them.",e.of>a.length&&` Of ${E(e.of)}, only the unmatched and their neighbours are drawn.`]})]})]})}var en=class{name=H(null);cause=H(null);stretch=H(null);clear(){le(()=>{this.name.value=this.cause.value=this.stretch.value=null})}};function Hi(t){let e=new en;return ce(()=>{let n=e.stretch.value,o={name:e.name.value?.name,cause:e.cause.value};t.select(o,()=>n&&new Uint8Array(n.count).fill(1,n.first,n.last+1))}),e}function Wi({steps:t,about:e,selection:n}){let o=Math.max(...t.flatMap(({before:l,after:u})=>[l,u]),1),r=$(()=>V(t.length),[t.length]),a=(l,u,f)=>t[l].whole?c("b",{children:f(u)}):tt(u,f),s=[{title:`From ${e.labels[0]} to ${e.labels[t[0].to]}`,width:300,narrow:160,text:!0,cell:l=>t[l].whole?c("b",{children:t[l].label}):t[l].label},{title:"Dispatches",width:92,cell:l=>!!t[l].count&&a(l,t[l].count,E)},{title:"Kernel time",width:92,cell:l=>a(l,t[l].total_ns,k)},{title:"",width:140,grows:1,cell:l=>{let{before:u,after:f,whole:p}=t[l],h={left:`${99*Math.min(u,f)/o}%`,width:`${99*Math.abs(f-u)/o}%`};return c("span",{class:`scale ${p?"faint":f>u?"worse":"better"}`,children:c("i",{class:"step",style:h})})}}],{cause:i}=n;return c(z,{label:s[0].title,rows:r,columns:s,most:14,chosen:l=>!!i.value&&t[l].cause===i.value,onChoose:l=>{i.value=t[l].cause===i.value?null:t[l].cause}})}function ar(t){return{...G("Kernel",e=>t[e].label,190,1),cell:e=>c(de,{label:t[e].label,full:t[e].name})}}function Bi({about:{differences:t,labels:e},selection:{name:n,cause:o}}){let r=$(()=>V(t.length),[t]),a=f=>!!(n.value||o.value)&&(n.value?.name??t[f].name)===t[f].name&&(o.value??t[f].cause)===t[f].cause,s=n.value&&o.value?r.filter(a):[],i=new Set(Array.from(s,f=>`In ${e[t[f].trace]}: ${t[f].evidence}`)),l=[ar(t),G("In",f=>e[t[f].trace],60),S("Count",f=>t[f].count,E),S("Time",f=>t[f].total_ns,k),G("Cause",f=>t[f].cause,130),G("Evidence",f=>t[f].evidence??"",200,2)];return c(A,{children:[c(z,{label:"Differences",rows:r,columns:l,sort:{title:"Count",descending:!0},chosen:a,onChoose:f=>{let p=s.includes(f);le(()=>{n.value=p?null:t[f],o.value=p?null:t[f].cause})}}),[...i].map(f=>c("p",{class:"prose",children:f},f))]})}function ji({about:{kernels:t,labels:e},selection:{name:n}}){let o=$(()=>V(t.length),[t]),r=i=>Math.min(88+7*i.length,190),a=[ar(t),...e.map((i,l)=>S(`Calls in ${i}`,u=>t[u][`calls_${l}`],E,r(i))),...e.map((i,l)=>S(`Time in ${i}`,u=>t[u][`total_ns_${l}`],k,r(i)))],s=i=>t[i].name===n.value?.name;return c(z,{label:"Kernels",rows:o,columns:a,chosen:s,onChoose:i=>{n.value=s(i)?null:t[i]}})}function Ki({link:t,about:e,selection:n}){if(!e.aligned)return c("p",{class:"empty",children:"There are no single dispatches to align."});let o=t.watch("aligned");return o.value?c(ir,{link:t,aligned:o.value,labels:e.labels,selection:n}):c(re,{state:o})}function sr({link:t,about:e,part:n}){let o=t.once("selection",()=>Hi(t)),{name:r,cause:a,stretch:s}=o,i={about:e,selection:o},l=p=>!n||n===p,u=e.labels.map((p,h)=>e.bridge.filter(m=>m.to===h)).filter(p=>p.length),f=[["Kernels",c(ji,{...i},"kernels")]];return e.differences.length&&f.unshift(["Not in every trace",c(Bi,{...i},"differences")]),c("div",{onKeyDown:p=>p.key==="Escape"&&o.clear(),children:[c("p",{class:"faint",children:e.sources.join(" \xB7 ")}),c(ke,{warnings:e.warnings}),l("overview")&&e.paragraphs.map(p=>c("p",{class:"prose",children:p.join(" ")},p)),l("bridge")&&u.length>0&&c(We,{title:"Bridge",children:u.map(p=>c(Wi,{steps:p,...i},p[0].to))}),(n?n==="lanes":e.aligned)&&c(We,{title:"Aligned",children:c(Ki,{link:t,...i})}),l("differences")&&c(Wt,{tabs:f}),c("div",{class:"tools",children:[r.value&&c(we,{text:r.value.label,onClear:()=>{r.value=null}}),a.value&&c(we,{text:`cause ${a.value}`,onClear:()=>{a.value=null}}),s.value&&c(we,{text:oe(s.value.last-s.value.first+1,"dispatch","dispatches"),onClear:()=>{s.value=null}})]}),r.value&&l("differences")&&c(Qe,{text:r.value.name}),!n&&c(Vt,{about:e})]})}var lr=`/* The theme's colours, and text. */
:host {
  all: initial;
  display: block;
  color-scheme: light;
  --text: #1d2330;
  --faint: #626b7a;
  --accent: #2368b8;
  --bar: #5b97d6;
  --paper: #fff;
  --worse: #c4501b;
  --better: #1d6fb8;
  --line: #8884;
  --wash: #8881;
  --chosen: #4c8fd92b;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
}
:host([data-dark]) {
  color-scheme: dark;
  --text: #e4e6ea;
  --faint: #9aa1ac;
  --accent: #6cb0f5;
  --paper: #1b1d21;
  --worse: #f59a63;
  --better: #6cb0f5;
  --wash: #8882;
}
* {
  box-sizing: border-box;
  scrollbar-width: thin;
}
.view {
  color: var(--text);
  font:
    13px / 1.45 system-ui,
    -apple-system,
    "Segoe UI",
    "Liberation Sans",
    sans-serif;
  font-variant-numeric: tabular-nums;
  /* The view takes its width from the cell, and never widens it. */
  container-type: inline-size;
  padding: 2px 2px 8px;
}
p,
dl,
dd,
ol,
h3 {
  margin: 0;
  padding: 0;
}
p {
  margin: 4px 0;
  overflow-wrap: anywhere;
}
h3 {
  font-size: inherit;
  font-weight: 600;
  margin: 8px 0 4px;
}
b {
  font-weight: 600;
}
small,
.faint {
  color: var(--faint);
  font-size: 12px;
  font-weight: 400;
}
code,
.name,
.code {
  font: 12px var(--mono);
}
.code {
  white-space: pre;
  tab-size: 4;
}
.prose {
  max-width: 100ch;
}
.worse {
  color: var(--worse);
  font-weight: 600;
}
.better {
  color: var(--better);
  font-weight: 600;
}
.empty {
  color: var(--faint);
  padding: 10px 8px;
}
.warning {
  padding: 4px 10px;
  border-left: 3px solid #e09a1a;
  background: #e09a1a22;
}
:focus-visible {
  outline: 2px solid var(--accent);
  outline-offset: -1px;
}
`;var cr=`/* Buttons, fields, menus, sections and tabs. */
button,
input,
select {
  font: inherit;
  color: inherit;
  accent-color: var(--accent);
}
button,
select,
input[type="search"],
.menu > summary {
  height: 26px;
  padding: 0 8px;
  border: 1px solid var(--line);
  border-radius: 5px;
  background: none;
  line-height: 24px;
}
button,
summary,
label {
  cursor: pointer;
}
button:hover,
.menu > summary:hover {
  background: var(--wash);
}
button:disabled {
  opacity: 0.4;
  cursor: default;
}
button[aria-pressed="true"] {
  background: var(--chosen);
  border-color: var(--accent);
}
option {
  background: var(--paper);
}
select {
  max-width: min(340px, 75cqw);
}
input[type="checkbox"] {
  margin: 0 2px 0 0;
  vertical-align: -2px;
}
input[aria-invalid="true"] {
  border-color: var(--worse);
}
label {
  white-space: nowrap;
}
.tools {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 6px 12px;
  margin: 8px 0;
}
.tools .end {
  margin-left: auto;
}
.search,
.buttons {
  display: inline-flex;
  align-items: center;
  gap: 4px;
}
.search input {
  max-width: 70cqw;
  width: 190px;
}
.chip {
  display: inline-flex;
  gap: 6px;
  max-width: min(380px, 100%);
  border-color: transparent;
  border-radius: 13px;
  padding: 0 10px;
  background: var(--chosen);
}
.chip span {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.menu {
  position: relative;
}
.menu > summary {
  list-style: none;
}
.menu > div,
.tooltip {
  position: absolute;
  z-index: 5;
  padding: 6px 10px;
  border: 1px solid var(--line);
  border-radius: 6px;
  background: var(--paper);
  box-shadow: 0 4px 14px #0003;
}
.menu > div {
  right: 0;
  display: grid;
  gap: 3px;
  width: max-content;
  max-width: 90cqw;
  max-height: 300px;
  overflow: auto;
  margin-top: 3px;
  outline: 0;
}
.tooltip {
  max-width: min(420px, 60%);
  pointer-events: none;
  font-size: 12px;
  overflow-wrap: anywhere;
}
.section {
  margin-top: 12px;
}
.section > summary {
  font-weight: 600;
  margin-bottom: 4px;
  width: fit-content;
}
.section > summary::marker {
  color: var(--faint);
  font-size: 10px;
}
.tabs {
  display: flex;
  flex-wrap: wrap;
  margin-top: 12px;
  border-bottom: 1px solid var(--line);
}
.tabs button {
  height: 30px;
  padding: 0 12px;
  border: 0;
  border-radius: 0;
  color: var(--faint);
  font-weight: 600;
}
.tabs [aria-selected="true"] {
  color: var(--text);
  box-shadow: inset 0 -2px var(--accent);
}
@container (max-width: 560px) {
  .tabs button {
    padding: 0 7px;
  }
}
`;var ur=`/* What is drawn within cells, and the flame. */
.swatch {
  display: inline-block;
  width: 9px;
  height: 9px;
  margin-right: 7px;
  border-radius: 2px;
}
.share {
  display: flex;
  align-items: center;
  justify-content: end;
  gap: 8px;
}
.bar {
  width: 64px;
  height: 7px;
  flex: none;
  border-radius: 2px;
  background: var(--wash);
  overflow: hidden;
}
.bar i {
  display: block;
  height: 100%;
  background: var(--bar);
}
.narrow .bar {
  display: none;
}
.strip {
  display: flex;
  height: 12px;
  margin-top: 7px;
}
.histogram {
  width: 100%;
  height: 16px;
  vertical-align: middle;
  fill: var(--bar);
  border-bottom: 1px solid var(--line);
}
.scale {
  position: relative;
  display: block;
  height: 26px;
}
.scale i {
  position: absolute;
  background: currentColor;
}
.scale .zero {
  top: 0;
  bottom: 0;
  width: 1px;
  background: var(--line);
}
.scale .interval {
  top: 12px;
  height: 2px;
  opacity: 0.7;
}
.scale .point {
  top: 9px;
  width: 8px;
  height: 8px;
  margin-left: -4px;
  border-radius: 50%;
}
.scale .step {
  top: 6px;
  height: 14px;
  min-width: 2px;
  border-radius: 2px;
}
.flame {
  position: relative;
  overflow: hidden auto;
  max-height: 400px;
}
.flame button {
  position: absolute;
  height: 21px;
  padding: 0;
  border: 0;
  border-radius: 2px;
  box-shadow: inset -1px 0 var(--paper);
  overflow: hidden;
  font-size: 12px;
  line-height: 21px;
  text-align: left;
  text-indent: 4px;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.flame button:hover {
  filter: brightness(1.08);
}
.flame .kernel {
  color: #14181f;
}
`;var fr=`/* Headline figures, lists of facts, and findings. */
.tiles {
  display: flex;
  flex-wrap: wrap;
  gap: 6px 44px;
  margin: 6px 0 10px;
}
.tiles dt {
  color: var(--faint);
  font-size: 12px;
}
.tiles b {
  display: block;
  font-size: 19px;
  line-height: 1.25;
}
.facts > div {
  display: grid;
  grid-template-columns: minmax(90px, 150px) 1fr;
  gap: 12px;
  padding: 1px 0;
}
.facts dt {
  color: var(--faint);
}
.facts dt,
.facts dd {
  overflow-wrap: anywhere;
  min-width: 0;
}
.finding {
  padding: 4px 10px;
  margin: 4px 0;
  border-left: 3px solid var(--bar);
  background: var(--wash);
  overflow-wrap: anywhere;
}
.finding .tools {
  margin: 2px 0;
}
.finding .tools small {
  flex: 1 1 280px;
}
.finding summary {
  display: flex;
  justify-content: space-between;
  gap: 4px 16px;
}
.finding summary small {
  white-space: nowrap;
}
.finding summary small::after {
  content: " \u25B8";
}
.finding[open] summary small::after {
  content: " \u25BE";
}
@container (max-width: 560px) {
  .tiles {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(150px, 1fr));
    gap: 4px 12px;
  }
  .prose .facts > div {
    grid-template-columns: 90px 1fr;
  }
  .finding summary {
    flex-direction: column;
  }
}
`;var mr=`/* Tables, and the panel of an opened row. */
.table {
  overflow: auto;
  position: relative;
  border-bottom: 1px solid var(--line);
}
.table [role="row"] {
  display: grid;
  grid-template-columns: var(--columns);
  height: 26px;
  min-width: var(--least);
  line-height: 26px;
}
.table .head {
  position: sticky;
  top: 0;
  z-index: 1;
  background: var(--paper);
  box-shadow: inset 0 -1px var(--line);
  color: var(--faint);
  font-size: 12px;
}
.table .head button {
  max-width: 100%;
  padding: 0;
  border: 0;
  background: none;
  overflow: hidden;
  text-overflow: ellipsis;
  vertical-align: top;
}
.table .head button:hover,
.table [aria-sort] {
  color: var(--text);
}
.table [aria-sort="descending"] button::after {
  content: " \u2193";
}
.table [aria-sort="ascending"] button::after {
  content: " \u2191";
}
.table .body {
  position: relative;
  min-width: var(--least);
  overflow: clip;
}
.table .body > div {
  position: absolute;
  width: 100%;
}
.table [role="row"] > div {
  padding: 0 8px;
  overflow: hidden;
  text-align: right;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.table [role="row"] > .text {
  text-align: left;
}
.choosable .body > div {
  cursor: pointer;
}
.table .body > div:hover {
  background: var(--wash);
}
.table .body > div[aria-selected="true"] {
  background: var(--chosen);
}
.table:focus-visible {
  outline: 0;
}
.table:focus-visible .active {
  outline: 2px solid var(--accent);
  outline-offset: -2px;
}
.details {
  margin-top: 8px;
  padding: 8px 12px 12px;
  border: 1px solid var(--line);
  border-radius: 6px;
}
.details .histogram {
  height: 56px;
}
.ends {
  display: flex;
  justify-content: space-between;
}
.panes {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(280px, 100%), 1fr));
  gap: 0 28px;
}
.scrolls {
  max-height: 170px;
  overflow: auto;
}
.copyable {
  display: flex;
  align-items: start;
  justify-content: space-between;
  gap: 12px;
}
.copyable code {
  max-height: 62px;
  padding-top: 5px;
  overflow: auto;
  overflow-wrap: anywhere;
}
.copyable button {
  flex: none;
}
`;var pr=`/* The timeline and the charts. */
.timeline,
.chart {
  position: relative;
}
.paper {
  overflow-x: auto;
  margin-top: 6px;
}
.timeline canvas {
  display: block;
  width: 100%;
}
.timeline .minimap {
  height: 22px;
  cursor: ew-resize;
  touch-action: none;
}
.timeline .tools {
  margin: -28px 0 4px 90px;
  justify-content: end;
  pointer-events: none;
}
.timeline .tools > * {
  pointer-events: auto;
}
.lanes {
  overflow: hidden auto;
  resize: vertical;
  border-bottom: 1px solid var(--line);
}
.lanes canvas {
  position: sticky;
  top: 0;
  touch-action: pan-y;
  cursor: crosshair;
}
.spoken {
  position: absolute;
  width: 1px;
  height: 1px;
  overflow: hidden;
  clip-path: inset(50%);
}
@container (max-width: 560px) {
  .timeline .window {
    display: none;
  }
}
`;var hr=[lr,cr,fr,ur,mr,pr].join("");var tn=class t{constructor(e,n,o){this.link=e;this.about=n;this.work=o;o.copy.forEach((r,a)=>{r&&this.isCopy.add(o.dimensions.name.of[a])}),ce(()=>{let[r,a]=[this.dispatch.value,this.selected.value];e.select({},()=>r===null?a:new Uint8Array(o.group.length).fill(1,r,r+1))})}link;about;work;search=H(Nt);hideRuntime=H(!1);picks=H({});span=H(null);subset=H(null);dispatch=H(null);groupBy=H("name");selected=pe(()=>this.isFiltered()?this.rowsOf(this.groupMask()):null);within=pe(()=>{let[e,n]=[this.span.value,this.subset.value];if(!e&&!n)return null;let{duration:o,dispatches:r}=this.work,a=new Uint8Array(o.length);if(e&&r){let[{start:s},i,l]=[r,...e];for(let u=0;u<s.length&&s[u]<l;u++)s[u]+o[u]>i&&(a[u]=1)}else a.fill(1);if(n)for(let s=0;s<a.length;s++)a[s]&&!n.has(s)&&(a[s]=0);return a});sums=pe(()=>{let e=this.within.value;return e?new ht(this.work,e):this.link.once("all sums",()=>new ht(this.work,null))});isCopy=new Set;static of(e,n){return e.once("store",async()=>new t(e,n,await e.section("work")))}isFiltered(){return[this.search.value.text,this.hideRuntime.value,this.span.value,this.subset.value].some(Boolean)||Object.keys(this.picks.value).length>0}clear(){le(()=>{this.search.value={...this.search.value,text:""},this.picks.value={},this.span.value=this.subset.value=this.dispatch.value=null})}pick(e,n){let{[e]:o,...r}=this.picks.value;le(()=>{this.picks.value=n===null||n<0||n===o?r:{...r,[e]:n},this.dispatch.value=null})}pickedRank(){return this.work.dimensions.rank?.numbers?.[this.picks.value.rank]}pickRank(e){this.pick("rank",this.work.dimensions.rank?.numbers?.indexOf(e)??null)}groupMask(e,n=!0){let{dimensions:o,copy:r,runtime:a}=this.work,{labels:s,full:i,of:l}=o.name,u=this.search.value.text?$e(this.search.value):null,f=u&&s.map((m,d)=>u(m)||u(i?.[d]??"")),p=Object.entries(this.picks.value).filter(([m])=>m!==e),h=this.hideRuntime.value;return new Uint8Array(r.length).map((m,d)=>{let y=h&&a[d]||!n&&r[d]||f&&!f[l[d]];return Number(!y&&p.every(([g,_])=>o[g].of[d]===_))})}rowsOf(e){let{group:n}=this.work,o=this.within.value?.slice()??new Uint8Array(n.length).fill(1);if(e.includes(0))for(let r=0;r<o.length;r++)o[r]&=e[n[r]];return o}totals(e,n){return this.link.once(`totals ${e} ${n}`,()=>pe(()=>new Ut(this.sums.value,this.work.dimensions[e],this.groupMask(e,n)))).value}placeOf(e,n){return this.work.dimensions[e].of[this.work.group[n]]}labelOf(e,n){return this.work.dimensions[e].labels[this.placeOf(e,n)]}colour(e){return this.isCopy.has(e)?Gt:Se(e)}counters(){return this.about.sections.includes("counters")?this.link.watch("counters").value:void 0}};function nn(t,e,n){let o=["x","y","z"].map(r=>t[`${e}_${r}`][n]);if(o.includes(-1))return E(ne(t[e==="grid"?"blocks":"threads_per_block"][n]));for(;o.length>1&&o.at(-1)===1;)o.pop();return o.join(" \xD7 ")}function on(t,e){let n=s=>ne(t[s][e]),o=t.limiter[e],r=o&&o!=="none"?` (${o.replace("_"," ")})`:"";return[["Grid",nn(t,"grid",e)],["Block",nn(t,"block",e)],["Registers",E(n("registers"))],["Shared memory",fe(n("shared_bytes"))],["Scratch",fe(n("scratch_bytes")||NaN)],["Occupancy limit",ee(n("occupancy"),"%")+r],["Size",fe(n("bytes"))]].filter(([,s])=>s!=="\u2013")}var Rn=new WeakMap;function Nn(t,e){if(t)return Rn.has(t)||Rn.set(t,new Map(Array.from(t.place,(n,o)=>[n,t.value[o]]))),Rn.get(t)?.get(e)}function dr(t,e){let n=t?te(t.place,e-1):0;return t?.place[n]===e?t.value[n]:void 0}function rn(t,e){let n=t.counters();if(!n)return[];let{place:o,verdict:r}=n.verdicts,a=new Map(Array.from(o,(i,l)=>[i,r[l]])),s=n.fields.filter(i=>i.byName&&(!e||e(i.name,!!i.main))).map(({name:i,title:l=i,unit:u,meaning:f,byName:p})=>({...S(l,h=>Nn(p,h),h=>ee(h,u),Math.max(l.length*6.6+34,88)),hint:`${i}: ${f}. Over all dispatches of the kernel, whatever is selected.`}));return a.size?[G("Verdict",i=>a.get(i)??"\u2013",120),...s]:s}function br({store:t,totals:e,label:n}){let{dimension:o}=e,{dispatches:r,blocks:a,dimensions:s}=t.work,i=o===s.name,l=$(()=>e.rows(n),[e,n]),u=t.dispatch.value,f=u!==null&&l.includes(u)?u:null,[p,h]=e.middleAndTail(n),[m,d]=[e.least[n],e.most[n]],y=m===d?{each:m}:{min:m,median:p,p95:h,max:d};return c("section",{class:"details","aria-label":"Details",children:[c(Qe,{text:o.full?.[n]??o.labels[n]}),c("div",{class:"panes",children:[(r||a)&&e.total[n]>=0&&c("div",{children:[c("h3",{children:"Durations"}),c(jt,{counts:e.histogram(n,r?41:15),label:"Durations, on a logarithmic scale"}),c("small",{class:"ends",children:e.extent(n).map(g=>c("span",{children:k(g)},g))}),c("p",{children:Object.entries(y).filter(([,g])=>g>=0).map(([g,_])=>`${g} ${k(_)}`).join(" \xB7 ")})]}),(i||f!==null)&&c(Ji,{store:t,rows:f===null?l:Int32Array.of(f)}),(i||f!==null)&&c(Zi,{store:t,name:n,dispatch:f})]}),r&&c(A,{children:[c("h3",{children:oe(l.length,"dispatch","dispatches")}),c(z,{label:"Dispatches",rows:l,most:6,columns:Qi(t,i),chosen:g=>g===f,reveal:f??void 0,onChoose:g=>{t.dispatch.value=g===f?null:g}})]})]})}function Ji({store:t,rows:e}){let{dispatches:n}=t.work,o=$(()=>{let i=new Int32Array(n?.launches.limiter.length??0);if(n)for(let l of e)i[n.launch[l]]++;return i},[n,e]);if(!n)return null;let r=o.reduce((i,l,u)=>l>o[i]?u:i,0),a=o.filter(i=>i>0).length-1,s=on(n.launches,r);return s.length?c("div",{children:[c("h3",{children:["Launch ",a>0&&c("small",{children:["the commonest of ",E(a+1)," configurations"]})]}),c(be,{facts:s})]}):null}function Zi({store:t,name:e,dispatch:n}){let o=(t.counters()?.fields??[]).flatMap(r=>{let a=n===null?Nn(r.byName,e):dr(r.byDispatch,n);return Number.isFinite(a)?[[r.name,ee(a,r.unit)]]:[]});return o.length?c("div",{children:[c("h3",{children:["Metrics ",c("small",{children:n===null?"of all its counted dispatches":"of this dispatch"})]}),c("div",{class:"scrolls",children:c(be,{facts:o})})]}):null}function Qi(t,e){let{dispatches:n,duration:o,dimensions:r}=t.work;if(!n)return[];let{id:a,start:s,launch:i,launches:l}=n,u=(p,h)=>{let m=t.link.once(`ranks ${p}`,()=>Mo(r[p].labels));return{title:je[p],width:h,grows:h,text:!0,key:d=>m[t.placeOf(p,d)],cell:d=>p==="name"?c(de,{label:t.labelOf(p,d)}):t.labelOf(p,d)}},f=(p,h,m)=>({title:p,width:104,key:d=>ne(l[m][i[d]]),cell:d=>nn(l,h,i[d])});return[S("Id",p=>a[p],String,70),...s.length?[S("Start",p=>s[p],p=>p==null?"\u2013":xe(p,100),116)]:[],S("Duration",p=>ne(o[p]),k,84),...e?[]:[u("name",200)],f("Grid","grid","blocks"),f("Block","block","threads_per_block"),u("stream",130),...["line","op","range"].filter(p=>p in r).map(p=>u(p,p==="line"?64:120))]}var ea=["Calls","Total","Share","Mean","Max","Durations","Verdict"];function Fn(t,e){let{labels:n,full:o}=t.work.dimensions[e];return{title:je[e],width:190,grows:1,text:!0,key:r=>n[r],cell:r=>c(de,{label:n[r],full:o?.[r],colour:e==="name"?t.colour(r):void 0})}}function Ve(t){return{title:"Share",width:134,narrow:68,key:t,cell:e=>c(Ro,{value:t(e)})}}function ta(t,e){let{dispatches:n,blocks:o}=t.work,r=i=>`${k(e.least[i])} to ${k(e.most[i])}`,a={title:"Durations",width:96,hint:"From the shortest to the longest, on a logarithmic scale",key:i=>e.most[i]/e.least[i],cell:i=>e.total[i]>=0&&c(jt,{counts:e.histogram(i,15),label:r(i)})},s=["Median","p95"].map((i,l)=>S(i,u=>e.middleAndTail(u)[l],k));return[S("Calls",i=>e.calls[i],E,64),S("Total",i=>e.total[i],k),Ve(i=>e.share(i)),S("Mean",i=>e.mean(i),k),...n?s:[],S("Min",i=>e.least[i],k),S("Max",i=>e.most[i],k),...n||o?[a]:[]]}function gr({store:t}){let{dimensions:e,copy:n}=t.work,o=Je(ea),r=Je(!n.includes(0)),[a,s]=[t.groupBy.value,t.dispatch.value],i=t.totals(a,r.value||s!==null&&!!n[t.work.group[s]]),l=t.picks.value[a]??(s===null?void 0:t.placeOf(a,s)),u=[...ta(t,i),...a==="name"?rn(t):[]],f=(p,h)=>{o.value=h?[...o.value,p]:o.value.filter(m=>m!==p)};return c(A,{children:[c("div",{class:"tools",children:[c(Oe,{label:"Group by",value:a,options:Object.entries(je).filter(([p])=>p in e),onChange:p=>{t.groupBy.value=p}}),n.includes(1)&&c(ye,{label:"Include copies",checked:r.value,onChange:p=>{r.value=p}}),c("small",{class:"end",children:oe(i.present.length,"row")}),c(Ht,{label:"Columns",children:u.map(({title:p})=>c(ye,{label:p,checked:o.value.includes(p),onChange:h=>f(p,h)},p))})]}),c(z,{label:"Kernels",rows:i.present,columns:[Fn(t,a),...u.filter(({title:p})=>o.value.includes(p))],sort:{title:"Total",descending:!0},chosen:p=>p===l,reveal:l,onChoose:p=>t.pick(a,p)}),l!==void 0&&i.present.includes(l)&&c(br,{store:t,totals:i,label:l})]})}var na=[["compute","Compute",Se(0),"Any kernel ran that does not communicate"],["communication","Exposed comm.",Se(1),"Communication ran, and nothing computed"],["copies","Copies",Gt,"Only copies and memsets ran"],["idle","Idle","#8884","Nothing ran"]];function _r({slices:t}){return c("span",{class:"strip",children:t.map(([e,n])=>c("i",{style:{width:`${100*e}%`,background:n}},n))})}var vr=t=>Array.from(t).reduce((e,n)=>Math.max(e,n),1);function oa({store:t,gpus:e}){let n=$(()=>V(e.label.length),[e]),o=na.filter(([l])=>e[l].some(u=>u>0)),[r,a]=[vr(e.span),t.work.dimensions.rank?.numbers],s=S("Overlap",l=>e.overlap[l],he),i=[G("GPU",l=>e.label[l],a?136:70),{...S("Span",l=>e.span[l],k),hint:"From its first work to its last"},{title:"",width:120,grows:1,cell:l=>c(_r,{slices:o.map(([u,,f])=>[e[u][l]/r,f])})},...o.map(([l,u,f,p])=>({...S(u,h=>e[l][h],k,Math.max(u.length*7+52,84)),colour:f,hint:p})),...e.overlap.some(l=>l>=0)?[{...s,hint:"The share of communication that compute hid"}]:[]];return c(z,{label:"GPUs",rows:n,columns:i,most:8,chosen:l=>e.rank[l]===t.pickedRank(),reveal:n.find(l=>e.rank[l]===t.pickedRank()),onChoose:a&&(l=>t.pickRank(e.rank[l]))})}function ra({store:t,gpus:e}){let n=t.pickedRank(),o=V(e.label.length).filter(i=>n===void 0||e.rank[i]===n),r=e.causes.map(({idle:i})=>Array.from(o).reduce((l,u)=>l+i[u],0)/o.length),a=r.reduce((i,l)=>i+l,0);if(!(a>0))return null;let s=n!==void 0?`rank ${n}`:o.length>1?`mean of ${o.length} GPUs`:"";return c(A,{children:[c("h3",{children:["Why it stood idle ",c("small",{children:s})]}),c(z,{label:"Idle time",rows:V(r.length).filter(i=>r[i]>0),columns:[G("Cause",i=>e.causes[i].label,190,1),S("Idle",i=>r[i],k),Ve(i=>r[i]/a)],sort:{title:"Idle",descending:!0}})]})}function ia({store:t,steps:e}){let n=$(()=>V(e.step.length),[e]),o=$(()=>vr(e.duration),[e]),r=t.span.value,a=l=>r?.[0]===e.start[l]&&r[1]===e.end[l],s=l=>{t.span.value=a(l)?null:[e.start[l],e.end[l]]},i=l=>e.note[l]?dt:Se(0);return c(A,{children:[c("h3",{children:["Steps ",c("small",{children:t.work.dimensions.rank&&"each as long as its slowest rank's"})]}),c(z,{label:"Steps",rows:n,most:6,columns:[S("Step",l=>e.step[l],String,62),S("Length",l=>e.duration[l],k),{title:"",width:80,grows:1,cell:l=>c(_r,{slices:[[e.duration[l]/o,i(l)]]})},...e.note.some(Boolean)?[G("Note",l=>e.note[l]??"",80)]:[],S("GPU busy",l=>e.busy[l],he,88),S("Kernels",l=>e.kernels[l],E)],chosen:a,onChoose:t.work.dispatches&&s})]})}function yr({store:t}){let e=t.link.watch("breakdown"),n=e.value;return n?c(A,{children:[c("h3",{children:["Where the time went ",c("small",{children:"in the whole trace; work that overlaps counts once"})]}),c(oa,{store:t,gpus:n}),c(ra,{store:t,gpus:n}),n.steps.step.length>1&&c(ia,{store:t,steps:n.steps})]}):c(re,{state:e})}function qe({link:t,spec:e,widest:n,onClick:o}){let r=ae(null),a=ae(null),s=ae(o);s.current=o;let[i]=Le(r),[l,u]=I(null),f=t.watch("vega.js"),{text:p,faint:h,line:m,grid:d}=X(),y=n&&Math.max(Math.min(i,n),300);return Xe(()=>{if(!f.value||!a.current)return;let g={labelColor:h,titleColor:p,titleFontWeight:500},_={background:"transparent",font:"system-ui, sans-serif",title:{color:p,limit:y},axis:{...g,domainColor:m,tickColor:m,gridColor:d},legend:y&&y<560?{...g,orient:"bottom",columns:2}:g,header:g,view:{stroke:null}},b=y?{width:y,autosize:{type:"fit-x",contains:"padding"}}:{};return f.value.draw(a.current,{...e,...b},_,{click:x=>s.current?.(x),tooltip(x,C){let v=r.current?.getBoundingClientRect();if(C==null||!v)return u(null);let L=typeof C=="object"?Object.entries(C).map(F=>F.join(": ")):[`${C}`];u({x:x.clientX-v.left,y:x.clientY-v.top,lines:L})}})},[f.value,e,y,p,h,m,d]),c("div",{class:"chart",ref:r,children:[!f.value&&c(re,{state:f}),c("div",{class:"paper",ref:a}),c(zt,{tip:l,width:i})]})}var wr=3e3,aa="abs(datum.value) >= 1e4 ? format(datum.value, '.4~s') : format(datum.value, ',.4~r')";function sa(t,e){let{place:n,value:o}=t.byDispatch??{place:[],value:[]},r=Array.from(n,(i,l)=>l).filter(i=>!e||e[n[i]]);if(r.length<=wr)return[r,r.length];let a=Math.ceil(2*r.length/wr),s=new Set;for(let i=0;i<r.length;i+=a){let l=r.slice(i,i+a).sort((u,f)=>o[u]-o[f]);s.add(l[0]).add(l[l.length-1])}return[[...s],r.length]}function la({store:t,field:e}){let n=t.selected.value,[o,r]=$(()=>sa(e,n),[e,n]),a=$(()=>{let s=o.map(i=>{let[l,u]=[e.byDispatch?.place[i]??0,e.byDispatch?.value[i]],f=t.colour(t.placeOf("name",l));return{row:l,value:u,colour:f,kernel:t.labelOf("name",l),shown:ee(u,e.unit)}});return{data:{values:s},height:190,mark:{type:"circle",size:s.length<300?55:18,opacity:1,cursor:"pointer"},encoding:{x:{field:"row",type:"quantitative",title:"Order of dispatch",axis:{tickMinStep:1,format:",d",grid:!1},scale:s.length?{zero:!1,nice:!1,padding:10}:{domain:[0,1]}},y:{field:"value",type:"quantitative",title:e.unit??"unit not given",axis:{labelExpr:aa,tickCount:5},scale:s.length?{}:{domain:[0,1]}},color:{field:"colour",type:"nominal",scale:null},tooltip:[{field:"kernel"},{field:"shown",title:"value"}]}}},[t,e,o]);return c(A,{children:[c(qe,{link:t.link,spec:a,widest:1400,onClick:({row:s})=>{typeof s=="number"&&(t.dispatch.value=s)}}),r>o.length&&c("p",{class:"faint",children:["Of ",E(r)," values, the highest and lowest of each run of neighbours are drawn."]})]})}function xr({store:t}){let e=t.link.watch("counters"),n=Je("");if(!e.value)return c(re,{state:e});let{fields:o,leftOut:r}=e.value,a=o.find(({name:u})=>u===n.value)??o[0],s=t.totals("name",!1),i=o.some(({main:u})=>u),l=rn(t,(u,f)=>f||!i||u===a.name);return c(A,{children:[a&&c("div",{class:"tools",children:[c(Oe,{label:"Show",value:a.name,options:o.map(({name:u})=>[u,u]),onChange:u=>{n.value=u}}),c("small",{children:a.meaning??"A counter, as the source recorded it."})]}),a?.byDispatch&&c(la,{store:t,field:a}),l.length>0&&c(z,{label:"Metrics",rows:s.present,columns:[Fn(t,"name"),S("Total",u=>s.total[u],k),...l],most:8,chosen:u=>u===t.picks.value.name,reveal:t.picks.value.name,onChoose:u=>t.pick("name",u)}),l.length>0&&t.isFiltered()&&c("p",{class:"faint",children:"A kernel's metrics cover all its dispatches, whatever is selected."}),r>0&&c("p",{class:"faint",children:["For ",oe(r,"metric or counter","metrics and counters"),", single values are too many to show here. trace.plot.counter(name) draws them."]})]})}function kr({store:t}){let e=t.link.watch("roofline"),{full:n=[]}=t.work.dimensions.name,o=Ze(()=>{let[a,{present:s}]=[t.picks.value.name,t.totals("name",!1)];return t.isFiltered()?Array.from(s).filter(i=>a===void 0||i===a):null}).value,r=$(()=>{if(!e.value||!o)return e.value;let s={condition:{test:{field:"name",oneOf:["",...o.map(l=>n[l]??"")]},value:.9},value:.15},i=e.value.layer.map(l=>l.mark.type==="circle"?{...l,encoding:{...l.encoding,opacity:s}}:l);return{...e.value,layer:i}},[e.value,o,n]);return r?c(qe,{link:t.link,spec:r,widest:900,onClick:({name:a})=>typeof a=="string"&&t.pick("name",n.indexOf(a))}):c(re,{state:e})}function In(t,e){return`${k(t.duration[e])}, from ${xe(t.start[e],100)}`}function Sr(t,e,n){let o=t.count?.[e]??1;return o===1?null:[`${E(o)} merged`,In(t,e),`together ${k(t.busy?.[e])}`,`the longest is ${n}`]}function Cr(t){let{dimensions:e,dispatches:n,blocks:o,duration:r}=t.work,{name:a,stream:s}=e,i=o?.group??t.work.group,l=o??{start:n?.start??new Int32Array,duration:r},u=a.labels.map((m,d)=>t.colour(d)),f=m=>a.labels[a.of[i[m]]],h={...l,label:f,describe:m=>{let d=[f(m),In(l,m)];if(n){let _=on(n.launches,n.launch[m]).slice(0,2);_.length&&d.push(_.map(([b,x])=>`${b.toLowerCase()} ${x}`).join(", "))}let g=["line","range","op"].flatMap(_=>e[_]?.labels[e[_].of[i[m]]]??[]).filter(_=>!_.startsWith("(no "));return Sr(l,m,d[0])??(g.length?[...d,g.join(" \u203A ")]:d)},colour:m=>u[a.of[i[m]]]};return{layer:h,lanes:nt(h,s.labels,m=>s.of[i[m]])}}function Mr({spans:t,items:e,lanes:n}){let{item:o}=t,r=e.name.map((i,l)=>{let u=e.line[l]<0?"":`${e.line[l]}  `;return u?u+(i??""):i??e.kind[l]??""}),a=r.map(Yt),s={...t,pale:!0,colour:i=>Xt(a[o[i]]),label:i=>r[o[i]],describe:i=>{let l=e.shapes[o[i]];return Sr(t,i,r[o[i]])??[r[o[i]],In(t,i),...l?[`shapes ${l}`]:[]]}};return{layer:s,lanes:nt(s,n.label,i=>e.lane[o[i]])}}function Tr({spans:t,items:e,lanes:n,launchedBy:o},r){let a=u=>n.thread[e.lane[t.item[u]]],[s,i,l]=[t.start[r],t.start[r]+t.duration[r],a(r)];return u=>{let f=o?.[u]??-1;return f===r||f>=0&&t.start[f]>=s&&t.start[f]<i&&a(f)===l}}function ca({spans:t,items:e,lanes:n,launchedBy:o},r,a){let s=e.name.map((u,f)=>(u===r||u?.replace(/#\d+$/,"#*")===r)&&(a===void 0||e.shapes[f]===a)),i=new Float64Array(n.label.length).fill(-1/0),l=new Uint8Array(t.item.length);return t.item.forEach((u,f)=>{let p=n.thread[e.lane[u]];s[u]&&(i[p]=Math.max(i[p],t.start[f]+t.duration[f])),l[f]=+(t.start[f]<i[p])}),u=>!!l[o?.[u]??-1]}async function an(t,e,n,o){let r=t.about.sections.includes("host")?await t.link.section("host"):null,a=e==="user"?"range":e;r?.launchedBy?t.subset.value={text:`launched in any ${n}${o?` of ${o}`:""}`,id:JSON.stringify([n,o]),has:ca(r,n,o)}:t.pick(a,t.work.dimensions[a]?.labels.indexOf(n)??null)}var Ar=22,$r=t=>t.replace(/ #\d+$/,"");function ua(t,e){let{name:n,line:o}=t.work.dimensions,r=new Set,{rows:a}=t.sums.value;t.groupMask().forEach((l,u)=>{l&&a.size(u)&&r.add(`${o?.numbers?.[o.of[u]]??-1} ${$r(n.labels[n.of[u]])}`)});let s=new Uint8Array(e.depth.length),i=[];return e.depth.forEach((l,u)=>{if(i.length=l,i.push(u),e.kind[u]==="kernel"&&r.has(`${e.line[i[0]]} ${e.name[u]}`))for(let f of i)s[f]=1}),s}function fa(t,e,n){let{dimensions:o}=t.work,[r,a]=[e.kind[n],e.name[n]??""];if(r==="line"||r==="stack"){let s=o[r]?.numbers?.indexOf(e.line[n])??o[r]?.labels.indexOf(a)??-1;s!==t.picks.value[r]&&t.pick(r,s)}else if(r==="kernel"){let s=o.name.labels.map(i=>$r(i)===a);t.subset.value={text:`every ${a}`,has:i=>s[t.placeOf("name",i)]}}else an(t,r,a)}function Or({store:t}){let e=t.link.watch("flame");return e.value?c(ma,{store:t,nodes:e.value}):c(re,{state:e})}function ma({store:t,nodes:e}){let n=ae(null),[o]=Le(n),[r,a]=I(null),{depth:s,start:i,total:l,kind:u,label:f,calls:p}=e,h=$(()=>Array.from(s).reduce((v,L,F)=>Math.max(v,i[F]+l[F]),0),[e]),[m,d]=r===null?[0,h]:[i[r],l[r]],y=t.isFiltered()?ua(t,e):null,{labels:g}=t.work.dimensions.name,_=$(()=>new Map(g.map((v,L)=>[v,L])),[g]);rt.value;let b=[],x=0;for(let v=0;v<s.length;v++){let L=Math.max(i[v]-m,0)/d*o,F=Math.min(i[v]+l[v]-m,d)/d*o;if(F-L<2)continue;x=Math.max(x,s[v]);let U=u[v]==="kernel",O=`${f[v]}
${k(l[v])}, ${he(l[v]/h)}, ${oe(p[v],"call")}`,W={left:`${L}px`,width:`${F-L}px`,top:`${s[v]*Ar}px`,background:U?t.colour(_.get(f[v])??g.length+8):Xt(Yt(f[v])),opacity:y&&!y[v]?.35:1},j=()=>{a(v),fa(t,e,v)};b.push(c("button",{type:"button",class:U?"kernel":"",style:W,title:O,"aria-label":O,tabIndex:F-L>24?0:-1,onClick:j,children:F-L>24&&f[v]},v))}return c(A,{children:[c("div",{class:"tools",children:[c("button",{type:"button",disabled:r===null,onClick:()=>{a(null),t.subset.value=null},children:"Zoom out"}),c("small",{children:[r===null?`${k(h)} of kernels and copies in the whole trace, under what launched them.`:`${Ee(f[r],80)}: ${k(d)}, ${he(d/h)} of the whole trace.`,e.leftOut>0&&` The ${E(e.leftOut)} shortest boxes are left out.`]})]}),c("div",{class:"flame",ref:n,style:{height:`${(x+1)*Ar}px`},children:b})]})}function pa(t){let{shapes:e,rate:n,backward:o}=t,r=(i,l)=>n[i]>0&&c("span",{title:`Counted as ${t.modelled[i]}, in ${t.precision[i]??"an unknown precision"}`,children:l}),a=[{title:"Modelled",width:106,hint:"FLOP worked out from the input shapes, and not counted by the GPU, over the op's GPU time",key:i=>n[i],cell:i=>r(i,ee(n[i],"FLOP/s"))},{title:"Of peak",width:72,key:i=>t.ofPeak[i],cell:i=>r(i,he(t.ofPeak[i]))}],s=(i,l,u,f)=>({...S(i,p=>ne(u[p]),k,f),hint:l});return[{...G("Op",i=>t.op[i],170,1),cell:i=>c(de,{label:t.op[i]})},...e?[G("Shapes",i=>e[i]??"",150,1)]:[],S("Calls",i=>t.calls[i],E),s("Self","GPU time of what the op launched itself",t.own),Ve(i=>t.share[i]),s("Total","The same, with the ops inside it",t.total),...o.some(i=>i>0)?[s("Backward","GPU time of the backward ops that link to it",o,88)]:[],...a.filter((i,l)=>[n,t.ofPeak][l].some(u=>u>0))]}function Er({store:t}){let e=t.link.watch("ops"),[n,o]=I(!1),[r,a]=I(""),s=n&&e.value?.byShapes||e.value?.byOp,i=$(()=>{let f=$e({text:r,regex:!1});return V(s?.op.length??0).filter(p=>f?.(s?.op[p]??""))},[s,r]);if(!s)return c(re,{state:e});let l=f=>JSON.stringify([s.op[f],s.shapes?.[f]]),u=f=>t.subset.value?.id===l(f);return c(A,{children:[c("div",{class:"tools",children:[c("span",{class:"search",children:c("input",{type:"search","aria-label":"Search ops",placeholder:"Search ops",value:r,onInput:f=>a(f.currentTarget.value)})}),e.value?.byShapes&&c(ye,{label:"By input shapes",checked:n,onChange:o}),c("small",{class:"end",children:["Kernels and copies of the whole trace.",s.leftOut>0&&` The ${E(s.leftOut)} shortest rows are left out.`]})]}),c(z,{label:"Ops",rows:i,columns:pa(s),sort:{title:"Self",descending:!0},chosen:u,onChoose:f=>{u(f)?t.subset.value=null:an(t,"op",s.op[f],s.shapes?.[f])}})]})}var ha=3;function Lr({store:t}){let{origin:e,tiles:n,warnings:o,findings:r,remarks:a}=t.about,[s,i]=I(!1),l=s?r:r.slice(0,ha);return c("header",{children:[c("p",{class:"faint",children:e.join(" \xB7 ")}),c(Kt,{tiles:n}),c(ke,{warnings:o}),l.map((u,f)=>c(da,{store:t,finding:u,open:f===0},u)),l.length<r.length&&c("button",{type:"button",onClick:()=>i(!0),children:oe(r.length-l.length,"more finding")}),a.map(u=>c("p",{class:"faint",children:u},u))]})}function da({store:t,finding:e,open:n}){let{line:o,op:r,name:a,rank:s}=t.work.dimensions,i=[["line",e.line===null?-1:o?.numbers?.indexOf(e.line),`line ${e.line}`],["name",e.kernel===null?-1:a.labels.indexOf(e.kernel),"the kernel"],["op",e.op===null?-1:r?.labels.indexOf(e.op),`${e.op}`],["rank",e.rank===null?-1:s?.numbers?.indexOf(e.rank),`rank ${e.rank}`]];return c("details",{class:"finding",open:n,children:[c("summary",{children:[c("span",{children:[c("b",{children:[e.title,"."]})," ",e.message]}),c("small",{children:e.saving===null?"details":`could save up to ${k(e.saving)}`})]}),e.advice&&c("p",{children:e.advice}),c("div",{class:"tools",children:[e.evidence&&c("small",{children:e.evidence}),i.map(([l,u=-1,f])=>u>=0&&c("button",{type:"button","aria-pressed":t.picks.value[l]===u,onClick:()=>t.pick(l,u),children:["Select ",f]},l))]})]})}var Pr="From its own start until the last rank arrived",Rr="From the last rank's arrival to its own end";function ba({store:t,job:{heatMaps:e}}){let[n,o]=I(0),r=t.pickedRank(),a=$(()=>{let s=e[n].spec,i={condition:{test:{field:"rank",equal:r},value:1},value:.35};return{...s,title:s.title.subtitle?.length?{...s.title,text:""}:void 0,encoding:r===void 0?s.encoding:{...s.encoding,opacity:i}}},[e,n,r]);return c(A,{children:[c("div",{class:"tools",children:c(Oe,{label:"Show",value:`${n}`,options:e.map(({title:s},i)=>[`${i}`,s]),onChange:s=>o(Number(s))})}),c(qe,{link:t.link,spec:a,widest:a.width+110,onClick:({rank:s})=>t.pickRank(s)})]})}function ga({store:t,job:{byRank:e}}){let n=$(()=>V(e.rank.length),[e]),o=a=>e.rank[a]===t.pickedRank(),r=(a,s,i)=>({...S(a,l=>i[l],k,90),hint:s});return c(A,{children:[c("h3",{children:["Who waited for whom ",c("small",{children:"over the collectives that match across ranks"})]}),c(z,{label:"Ranks",rows:n,most:8,columns:[{...S("Rank",a=>e.rank[a],String,70),text:!0,grows:1},r("Late","How long after the usual rank it arrived",e.late),r("Waiting",Pr,e.wait),r("Transfer",Rr,e.transfer),S("Came last",a=>e.last[a],E,98),S("Collectives",a=>e.calls[a],E,102)],sort:{title:"Late",descending:!0},chosen:o,reveal:n.find(o),onChoose:a=>t.pickRank(e.rank[a])})]})}function _a({job:{byKind:t}}){let e=$(()=>V(t.name.length),[t]),n=r=>ee(r,"byte/s"),o=[S("Size",r=>ne(t.bytes[r]),fe,90),{...S("Bus bandwidth",r=>t.bandwidth[r],n,126),hint:"The median, in transfer"}];return c(A,{children:[c("h3",{children:["Collectives"," ",c("small",{children:["times are means of one call on one rank",t.leftOut>0&&`; the ${E(t.leftOut)} shortest rows are left out`]})]}),c(z,{label:"Collectives",rows:e,most:6,columns:[G("Collective",r=>t.name[r],110,1),...t.bytes.some(r=>r>=0)?o:[],{...S("Waiting",r=>t.wait[r],k,90),hint:Pr},{...S("Transfer",r=>t.transfer[r],k,90),hint:Rr},S("Ranks",r=>t.ranks[r],E,98),S("Calls",r=>t.calls[r],E,102)]})]})}function Nr({store:t}){let e=t.link.watch("ranks"),n=e.value;return n?c(A,{children:[n.heatMaps.length>0&&c(ba,{store:t,job:n}),n.byRank.rank.length>0&&c(A,{children:[c(ga,{store:t,job:n}),c(_a,{job:n})]})]}):c(re,{state:e})}function Fr({store:t}){let e=t.about.code??[],n=t.work.dimensions.line?.numbers??[],o=t.work.dimensions.line?t.totals("line",!0):null,r=new Map(Array.from(n,(b,x)=>[b<0?e.length:b-1,x])),a=new Map(t.about.memory.map(b=>[(b.line??e.length+1)-1,b])),s=e.length+Number(r.has(e.length)||a.has(e.length)),i=$(()=>V(s),[s,o]),l=b=>r.get(b)??-1,u=(b,x)=>({...b,cell:C=>!!x(C)&&b.cell(C)}),f=b=>o?.share(l(b))??NaN,p=[S("GPU time",b=>o?.total[l(b)],k,88),Ve(f),S("Launches",b=>o?.calls[l(b)],E,84)],h=[S("Peak memory",b=>a.get(b)?.peak,fe,108),S("Growth",b=>a.get(b)?.growth,b=>tt(b,fe),92)],m=[{title:"Line",width:52,narrow:42,key:b=>-b,cell:b=>b<e.length&&c("small",{children:b+1})},{title:"Code",width:200,narrow:200,grows:1,text:!0,cell:b=>b<e.length?c("span",{class:"code",title:e[b],children:e[b]}):c("small",{children:"not tied to a line"})},...p.map(b=>u(b,x=>o?.calls[l(x)])),...a.size?h.map(b=>u(b,x=>a.has(x))):[]],d=t.picks.value.line,y=t.dispatch.value,g=d??(y===null||!o?void 0:t.placeOf("line",y)),_=$(()=>i.reduce((b,x)=>f(x)>(f(b)||0)?x:b,0),[]);return c(z,{label:"Source",rows:i,columns:m,most:12,chosen:b=>l(b)===g,reveal:g===void 0?_:i.find(b=>l(b)===g),onChoose:b=>o&&t.pick("line",l(b))})}var va=40;function Ir({store:t}){let{link:e,about:n,work:o}=t,r=e.once("work layer",()=>Cr(t)),a=n.sections.includes("host")?e.watch("host"):void 0,s=n.sections.includes("tracks")?e.watch("tracks"):void 0,[i,l]=[a?.value,s?.value],u=i&&e.once("host layer",()=>Mr(i)),f=t.picks.value.rank,p=$(()=>{let{rank:v,stream:L}=o.dimensions,F=new Set(L.of.filter((O,W)=>f===void 0||v.of[W]===f)),U=({place:O})=>f===void 0||i?.lanes.rank[O]===v.numbers?.[f];return[...r.lanes.filter(({place:O})=>F.has(O)),...(l??[]).filter(({ofHost:O})=>!O).map(On),...u?.lanes.filter(U)??[],...(l??[]).filter(({ofHost:O})=>O).map(On)]},[o,r,u,i,l,f]),h=$(()=>ot(r.lanes.length?r.lanes:p),[r,p]),[m,d]=I(""),y=Ze(()=>{if(!o.blocks||!t.isFiltered())return t.selected.value;let v=t.groupMask();return Uint8Array.from(o.blocks.group,L=>v[L])}).value,g=({layer:v,span:L})=>{let F=i?.launchedBy;if(!F||!u)return[];let U=v===r.layer?[L]:[];for(let O=v===r.layer?-1:F.indexOf(L);O>=0&&U.length<va;O=F.indexOf(L,O+1))U.push(O);return U.filter(O=>F[O]>=0).map(O=>[{layer:u.layer,span:F[O]},{layer:r.layer,span:O}])},_=v=>{if(!v)return le(()=>{t.dispatch.value=t.subset.value=null});if(v.layer===r.layer)o.blocks?t.pick("name",o.dimensions.name.of[o.blocks.group[v.span]]):t.dispatch.value=v.span;else if(i){let L=i.spans.item[v.span],[F,U]=[i.items.kind[L],i.items.name[L]??""],O=F==="user"?"range":F??"",W=o.dimensions[O];i.launchedBy&&O!=="line"&&O!=="stack"?t.subset.value={text:`launched in ${v.layer.label(v.span)}`,has:Tr(i,v.span)}:W&&t.pick(O,W.numbers?.indexOf(i.items.line[L])??W.labels.indexOf(U))}},b=t.dispatch.value,x=b!==null&&b<r.layer.start.length,C=v=>BigInt(n.originNs)+BigInt(v);return c(A,{children:[p.length>0&&c(Qt,{label:"Timeline",lanes:p,extent:h,masks:new Map([[r.layer,y]]),span:t.span.value,chosen:x?{layer:r.layer,span:b}:null,tallest:e.standalone?460:320,arrows:g,onChoose:_,onSpan:v=>{o.blocks?d(`A span cannot filter merged blocks. To see it in detail: trace.filter(time=(${v.map(C).join(", ")}))`):le(()=>{t.span.value=v,t.dispatch.value=null})}}),[a,s].map(v=>v&&!v.value&&(v.error||!p.length)&&c(re,{state:v},v)),i?.mergedFrom&&c("p",{class:"faint",children:["The threads have ",E(i.mergedFrom)," events, so neighbours are merged into blocks and launches have no arrows."]}),m&&c("p",{role:"status",children:m})]})}var ya={kernels:"Kernels",ops:"Ops",flame:"Flame",breakdown:"Breakdown",counters:"Counters",roofline:"Roofline",ranks:"Ranks",about:"About"};function wa({store:{about:t}}){let e=Object.entries(t.missing).map(([n,o])=>[`No ${n}`,o]);return c("div",{class:"prose",children:[c("h3",{children:"How this trace was made"}),c(be,{facts:t.facts}),e.length>0&&c("h3",{children:"What it lacks"}),c(be,{facts:e})]})}var xa={overview:Lr,source:Fr,timeline:Ir,kernels:gr,ops:Er,flame:Or,breakdown:yr,counters:xr,roofline:kr,ranks:Nr,about:wa};function Ur({store:t,part:e}){let{missing:n,warnings:o}=t.about,r=i=>{let l=xa[i];return n[i]?c("p",{class:"empty",children:n[i]}):c(l,{store:t})},a=!n.kernels&&c(Po,{store:t}),s=Object.entries(ya).filter(([i])=>!n[i]);return c("div",{onKeyDown:i=>i.key==="Escape"&&t.clear(),children:e?c(A,{children:[e!=="overview"&&c(ke,{warnings:o}),!["overview","about"].includes(e)&&!n[e]&&a,e==="timeline"&&!n.timeline?c(We,{title:"Timeline",children:r(e)}):r(e)]}):c(A,{children:[r("overview"),a,!n.source&&c(We,{title:"Source",children:r("source")}),!n.timeline&&c(We,{title:"Timeline",children:r("timeline")}),c(Wt,{tabs:s.map(([i,l])=>[l,r(i)])})]})})}async function ka(t,e){let n=await t.section("about");switch(n.kind){case"chart":return c(qe,{link:t,spec:n.spec});case"comparison":return c(Do,{link:t,about:n,part:e.part});case"reconciliation":return c(sr,{link:t,about:n,part:e.part});case"trace":return c(Ur,{store:await tn.of(t,n),part:e.part})}}async function Ju(t,e){let n=Rt.open(e),o=await ka(n,e).catch(i=>{throw n.close(e),i}),r=t.appendChild(document.createElement("div"));r.className="gpuprof-view",r.dataset.lmSuppressShortcuts="true";let a=r.attachShadow({mode:"open"}),s=Vo(t,r);return _n(c(A,{children:[c("style",{children:hr}),c("div",{class:e.standalone?"view standalone":"view",children:o})]}),a),()=>{_n(null,a),s(),r.remove(),n.close(e)}}export{Ju as mount};
